// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "record/burst/meter.h"
#include "record/burst/tsc.h"

/*
 * Accesses a nanosecond, where no stretch could be measured. A few odd stretches
 * must not speak for a long run, so unmeasured time pulls the mean towards this.
 */
#define ASSUMED_SPEED 1.0
#define UNMEASURED_WEIGHT 0.25
/* The mean speed must not follow phases, or the period would. */
#define SPEED_MEMORY_NS (1.0 * NS_PER_S)
/* A shorter stretch shows only how cold the code is after a stop or a miss. */
#define STRETCH_MIN 8192
#define SLOW_STRETCH_MIN 1024
#define STRETCH_MIN_TICKS 200000
/* What translation adds to a call and its return, and to anything at most. */
#define CALL_TICKS 12
#define SLOWDOWN_MAX 3.0

/* A window costs about the same at any length, so the ratio sets the period. */
#define PERIOD_AT_RATE_ONE_NS 12000.0
#define PERIOD_MIN_NS (8.0 * NS_PER_MS)
#define PERIOD_MAX_NS (100.0 * NS_PER_MS)
#define PERIOD_FLOOR_NS (200.0 * NS_PER_US)
/* A young thread may be a short one: its period is this share of its age. */
#define PERIODS_IN_AGE 10
#define FIRST_PERIOD_NS (2 * NS_PER_MS)
#define LENGTH_MIN 256
/* With no ratio to meet, windows may hold a thread up for this share of it. */
#define COST_SHARE 0.01
/* From then on the share falls with time, so that a quiet server's file slows too. */
#define LONG_SESSION_NS (600.0 * NS_PER_S)
#define YOUTH_NS (200 * NS_PER_MS)
/* A timer favours slow instructions: the window starts a little later. */
#define SKID_MAX 128
/* A thread that runs only briefly between system calls is never found elsewhere. */
#define REDRAWS_MAX 2
#define TIMES_INTERVAL_NS (200 * NS_PER_MS)

static double clamp(double value, double low, double high)
{
	return fmin(fmax(value, low), high);
}

void meter_init(struct thread *thread, bool from_birth)
{
	struct meter *meter = &thread->meter;

	*meter =
		(struct meter){ .user_share = 1, .period_ns = FIRST_PERIOD_NS };
	if (from_birth)
		return;
	meter->cpu_ns = proc_cpu_ns(thread->tid);
	meter->times_read_at = meter->cpu_ns;
	proc_times(thread->tid, &meter->user_ns, &meter->system_ns);
}

/* The kernel splits CPU time only by ticks, so this looks over many. */
static void update_user_share(struct thread *thread)
{
	struct meter *meter = &thread->meter;
	uint64_t user_ns, system_ns, all_ns;

	if (meter->cpu_ns - meter->times_read_at < TIMES_INTERVAL_NS ||
	    !proc_times(thread->tid, &user_ns, &system_ns))
		return;
	all_ns = user_ns - meter->user_ns + system_ns - meter->system_ns;
	if (all_ns)
		meter->user_share =
			(double)(user_ns - meter->user_ns) / (double)all_ns;
	meter->user_ns = user_ns;
	meter->system_ns = system_ns;
	meter->times_read_at = meter->cpu_ns;
}

uint64_t meter_elapsed(struct thread *thread)
{
	struct meter *meter = &thread->meter;
	uint64_t before = meter->cpu_ns, cpu_ns = proc_cpu_ns(thread->tid);

	if (cpu_ns <= before)
		return 0;
	meter->cpu_ns = cpu_ns;
	update_user_share(thread);
	return (uint64_t)((double)(cpu_ns - before) * meter->user_share);
}

static double mean_speed(const struct meter *meter)
{
	double doubt = meter->unmeasured_ns * UNMEASURED_WEIGHT + 1;

	return (meter->speed * meter->measured_ns + ASSUMED_SPEED * doubt) /
	       (meter->measured_ns + doubt);
}

static double affordable_period(const struct thread *thread)
{
	double session_ns = (double)(now_ns() - burst_of(thread)->first_ns);

	return thread->meter.cost_ns / COST_SHARE *
	       fmax(session_ns / LONG_SESSION_NS, 1);
}

void meter_open_window(struct thread *thread, uint64_t elapsed_ns)
{
	struct burst *burst = burst_of(thread);
	struct meter *meter = &thread->meter;
	double rate = sampling_rate(&burst->sampling);
	double due_per_ns =
		rate * mean_speed(meter) * fmax(meter->user_share, 0.1);
	double period = fmin(
		clamp(PERIOD_AT_RATE_ONE_NS / rate, PERIOD_MIN_NS,
		      PERIOD_MAX_NS),
		fmax((double)meter->age_ns / PERIODS_IN_AGE, FIRST_PERIOD_NS));
	double repaid = meter->owed / 8, length = burst->request.window;
	double affordable = affordable_period(thread);

	if (!length)
		length = clamp(due_per_ns * period + repaid, LENGTH_MIN,
			       MST_WINDOW_MAX);
	period = clamp(length - repaid, length / 4, length * 4) / due_per_ns;
	if (!burst->request.ratio && meter->age_ns > YOUTH_NS &&
	    period < affordable) {
		rate *= period / affordable;
		period = affordable;
	}
	meter->period_ns =
		(uint64_t)clamp(period, PERIOD_FLOOR_NS, 3600.0 * NS_PER_S);
	meter->window_ns = elapsed_ns;
	if (!meter->age_ns && elapsed_ns < FIRST_PERIOD_NS)
		meter->window_ns = FIRST_PERIOD_NS;
	meter->best_accesses = 0;
	meter->left_out = 0;
	meter->logged = 0;
	meter->returns = 0;
	meter->misses = 0;
	meter->redraws = 0;
	thread->sampler.window.rate = rate;
	sampler_open(&thread->sampler,
		     sampling_draw(&burst->sampling, SKID_MAX),
		     (uint32_t)length);
}

uint64_t meter_next_period(struct thread *thread)
{
	uint64_t mean = thread->meter.period_ns;

	/* A thread shorter than the first period gets its share of the chance. */
	return (thread->meter.age_ns ? mean / 2 : 1) +
	       sampling_draw(&burst_of(thread)->sampling, mean);
}

bool meter_draw_again(struct thread *thread, uint64_t *delay_ns)
{
	struct meter *meter = &thread->meter;

	if (!meter->age_ns || meter->redraws == REDRAWS_MAX)
		return false;
	meter->redraws++;
	*delay_ns = 1 + sampling_draw(&burst_of(thread)->sampling,
				      meter->period_ns);
	return true;
}

void meter_note_stretch(struct thread *thread, int64_t accesses, uint64_t ticks)
{
	struct meter *meter = &thread->meter;

	if ((int64_t)ticks > 0 && accesses > meter->best_accesses &&
	    (accesses >= STRETCH_MIN ||
	     (ticks >= STRETCH_MIN_TICKS && accesses >= SLOW_STRETCH_MIN))) {
		meter->best_accesses = accesses;
		meter->best_ticks = ticks;
	}
}

/* What the best stretch would have made natively, in accesses a nanosecond. */
static double measured_speed(const struct thread *thread)
{
	const struct meter *meter = &thread->meter;
	double ticks = (double)meter->best_ticks / (double)meter->best_accesses;
	double calls =
		meter->logged ? (double)meter->returns / meter->logged : 0;

	ticks = fmax(ticks - calls * CALL_TICKS, ticks / SLOWDOWN_MAX);
	return 1 / (ticks * tsc_tick_ns(burst_of(thread)));
}

static double window_speed(struct thread *thread)
{
	struct meter *meter = &thread->meter;
	double span = (double)meter->window_ns + 1, speed;
	double kept = SPEED_MEMORY_NS / (SPEED_MEMORY_NS + span);

	meter->measured_ns *= kept;
	meter->unmeasured_ns *= kept;
	if (!meter->best_accesses) {
		meter->unmeasured_ns += span;
		return mean_speed(meter);
	}
	speed = measured_speed(thread);
	meter->measured_ns += span;
	meter->speed += (speed - meter->speed) * span / meter->measured_ns;
	return speed;
}

static void send_total(struct thread *thread, double accesses, bool measured)
{
	struct mst_event event = {
		.type = MST_EVENT_TOTALS,
		.totals = { (uint64_t)llround(accesses),
			    measured ? MST_ORIGIN_TIMED : MST_ORIGIN_UNKNOWN },
	};

	sampler_send(&thread->sampler, event);
}

void meter_add_total(struct thread *thread, uint64_t elapsed_ns)
{
	/* With a guard, nothing tells how much of that time was inside it. */
	if (!burst_of(thread)->request.nr_functions && thread->meter.age_ns)
		send_total(thread,
			   (double)elapsed_ns * mean_speed(&thread->meter),
			   false);
}

void meter_close_window(struct thread *thread, enum mst_cause end)
{
	struct sampler *sampler = &thread->sampler;
	struct meter *meter = &thread->meter;
	double count = sampler->window.count, seen = count + meter->left_out;
	double weight =
		fmax(window_speed(thread) * (double)meter->window_ns, seen);

	meter->age_ns += meter->window_ns;
	meter->owed = clamp(meter->owed + weight * sampler->window.rate - seen,
			    -8.0 * MST_WINDOW_MAX, 8.0 * MST_WINDOW_MAX);
	if (count) {
		weight *= count / seen;
		sampler->window.period_ns =
			(uint64_t)((double)meter->window_ns * count / seen);
		sampler_close(sampler, weight,
			      sampler->left ? end : MST_CAUSE_NONE);
		send_total(thread, weight, meter->best_accesses);
	} else {
		meter_add_total(thread, meter->window_ns);
	}
	sampler->gap = GAP_FOREVER;
}

void meter_note_cost(struct thread *thread, uint64_t ns)
{
	struct meter *meter = &thread->meter;

	burst_of(thread)->stats.stall_ns += ns;
	meter->cost_ns += ((double)ns - meter->cost_ns) / 4;
}
