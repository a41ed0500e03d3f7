// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "record/burst/meter.h"
#include "record/burst/tsc.h"

#define FIRST_SPEED 1.0
/* The mean speed must not follow phases, or the period would. */
#define SPEED_MEMORY_NS (1.0 * NS_PER_S)
#define STRETCH_MIN 256

/* A window costs about the same at any length, so the ratio sets the period. */
#define PERIOD_AT_RATE_ONE_NS 4000.0
#define PERIOD_MIN_NS (4.0 * NS_PER_MS)
#define PERIOD_MAX_NS (40.0 * NS_PER_MS)
#define PERIOD_FLOOR_NS (200.0 * NS_PER_US)
/* A young thread may be a short one: its period is this share of its age. */
#define PERIODS_IN_AGE 16
#define LENGTH_MIN 256
/* A timer favours slow instructions: the window starts a little later. */
#define SKID_MAX 128
#define TIMES_INTERVAL_NS (200 * NS_PER_MS)

static double clamp(double value, double low, double high)
{
	return fmin(fmax(value, low), high);
}

void meter_init(struct thread *thread, bool from_birth)
{
	struct meter *meter = &thread->meter;

	*meter =
		(struct meter){ .user_share = 1, .period_ns = PERIOD_FLOOR_NS };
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
	return meter->speed ? meter->speed : FIRST_SPEED;
}

void meter_open_window(struct thread *thread, uint64_t elapsed_ns)
{
	struct burst *burst = burst_of(thread);
	struct meter *meter = &thread->meter;
	double rate = sampling_rate(&burst->sampling);
	double due_per_ns =
		rate * mean_speed(meter) * fmax(meter->user_share, 0.1);
	double period = fmin(clamp(PERIOD_AT_RATE_ONE_NS / rate, PERIOD_MIN_NS,
				   PERIOD_MAX_NS),
			     (double)meter->age_ns / PERIODS_IN_AGE);
	double repaid = meter->owed / 8, length = burst->request.window;

	if (!length)
		length = clamp(due_per_ns * period + repaid, LENGTH_MIN,
			       MST_WINDOW_MAX);
	period = clamp(length - repaid, length / 4, length * 4) / due_per_ns;
	meter->period_ns =
		(uint64_t)clamp(period, PERIOD_FLOOR_NS, 3600.0 * NS_PER_S);
	meter->window_ns = elapsed_ns;
	meter->best_accesses = 0;
	meter->left_out = 0;
	meter->misses = 0;
	thread->sampler.window.rate = rate;
	sampler_open(&thread->sampler,
		     sampling_draw(&burst->sampling, SKID_MAX),
		     (uint32_t)length);
}

uint64_t meter_next_period(struct thread *thread)
{
	uint64_t mean = thread->meter.period_ns;

	return mean / 2 + sampling_draw(&burst_of(thread)->sampling, mean);
}

void meter_note_stretch(struct thread *thread, int64_t accesses, uint64_t ticks)
{
	struct meter *meter = &thread->meter;

	if (accesses >= STRETCH_MIN && accesses > meter->best_accesses &&
	    (int64_t)ticks > 0) {
		meter->best_accesses = accesses;
		meter->best_ticks = ticks;
	}
}

static double window_speed(struct thread *thread)
{
	struct meter *meter = &thread->meter;
	double memory, speed;

	if (!meter->best_accesses)
		return mean_speed(meter);
	speed = (double)meter->best_accesses /
		((double)meter->best_ticks * tsc_tick_ns(burst_of(thread)));
	memory =
		meter->speed ? fmin((double)meter->age_ns, SPEED_MEMORY_NS) : 0;
	meter->speed += (speed - meter->speed) *
			(double)(meter->window_ns + 1) /
			(memory + (double)(meter->window_ns + 1));
	return speed;
}

static void send_total(struct thread *thread, double accesses)
{
	struct mst_event event = {
		.type = MST_EVENT_TOTALS,
		.totals = { (uint64_t)llround(accesses), MST_ORIGIN_TIMED },
	};

	sampler_send(&thread->sampler, event);
}

void meter_add_total(struct thread *thread, uint64_t elapsed_ns)
{
	/* With a guard, nothing tells how much of that time was inside it. */
	if (!burst_of(thread)->request.nr_functions && thread->meter.speed)
		send_total(thread, (double)elapsed_ns * thread->meter.speed);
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
		send_total(thread, weight);
	} else {
		meter_add_total(thread, meter->window_ns);
	}
	sampler->gap = GAP_FOREVER;
}
