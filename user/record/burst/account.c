// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "record/burst/account.h"
#include "record/burst/meter.h"
#include "record/burst/tsc.h"

static void note_stretch(struct thread *thread, const struct leg *leg,
			 int64_t accesses)
{
	if (leg->paused_tsc)
		meter_note_stretch(thread, accesses,
				   leg->paused_tsc - leg->resumed_tsc);
}

static void report_garbage(const struct sampler *sampler)
{
	sampler_send(sampler, (struct mst_event){ .type = MST_EVENT_LOSS,
						  .loss.windows = 1 });
}

static void account_sieved(struct thread *thread, unsigned int index,
			   struct progress end)
{
	struct plan *plan = &thread->plan;
	struct log_reader reader = {
		.cache = &thread->space->cache,
		.slot = thread->slot,
		.sampler = &thread->sampler,
		.fs_base = thread->fs_base,
		.slots.to = end.position,
		.notes = { plan->notes_accounted, end.next_note },
	};
	uint64_t ns = tsc_to_ns(burst_of(thread),
				thread->slot->legs[index].paused_tsc);

	hashed_begin(thread->sampler.hashed, plan->sieved_ns, ns);
	plan->sieved_ns = ns;
	if (!log_read_sieved(&reader))
		report_garbage(&thread->sampler);
	plan->notes_accounted = reader.notes.from;
}

/* Reads a logging leg as far as @end, which the thread had reached by @ns. */
static void account_log(struct thread *thread, unsigned int index,
			struct progress end, uint64_t ns)
{
	struct burst *burst = burst_of(thread);
	struct sampler *sampler = &thread->sampler;
	struct plan *plan = &thread->plan;
	const struct leg *leg = &thread->slot->legs[index];
	int64_t from = plan->accounted[index], to = end.position;
	uint64_t passed = sampler->passed;
	struct log_reader reader = {
		.cache = &thread->space->cache,
		.slot = thread->slot,
		.sampler = sampler,
		.fs_base = thread->fs_base,
		.slots = { from, to },
		.notes = { plan->notes_accounted, end.next_note },
		.only_guarded = is_timed(burst) && burst->request.nr_functions,
	};

	/* The sieve's last notes may be of no access at all. */
	if (index)
		reader.notes.from = MAX(reader.notes.from, leg[-1].next_note);
	if (plan->stop.pc && to == leg->position) {
		reader.stop = plan->stop;
		plan->stop.pc = 0;
	}
	if (!plan->logged_ns)
		plan->logged_ns = index ? tsc_to_ns(burst, leg[-1].paused_tsc) :
					  plan->made_ns;
	sampler->logged_from_ns = plan->logged_ns;
	plan->logged_ns = MAX(plan->logged_ns, ns);
	sampler->logged_to_ns = plan->logged_ns;
	sampler->window.cpu = leg->cpu;
	if (sampler->hashed)
		hashed_begin(sampler->hashed, sampler->logged_from_ns,
			     sampler->logged_to_ns);
	if (!log_read(&reader))
		report_garbage(sampler);
	if (to > from)
		sampler->idle = 0;
	else
		sampler->idle += reader.notes.from - plan->notes_accounted;
	plan->notes_accounted = reader.notes.from;
	if (!is_timed(burst))
		return;
	thread->meter.left_out += reader.left_out;
	thread->meter.logged += to - from;
	thread->meter.returns += reader.returns;
	/* A long string runs at its native speed even while it is logged. */
	if (leg->resumed_at == from &&
	    sampler->passed - passed > 16 * (uint64_t)(to - from))
		note_stretch(thread, leg, (int64_t)(sampler->passed - passed));
}

/* The runtime stores them in the other order. */
struct progress progress_of(const struct leg *leg)
{
	struct progress progress;

	progress.position = __atomic_load_n(&leg->position, __ATOMIC_ACQUIRE);
	progress.next_note = __atomic_load_n(&leg->next_note, __ATOMIC_ACQUIRE);
	return progress;
}

void account_leg(struct thread *thread, unsigned int index, struct progress end)
{
	struct burst *burst = burst_of(thread);
	struct plan *plan = &thread->plan;
	const struct leg *leg = &thread->slot->legs[index];
	uint64_t to = end.position;

	if (end.position < plan->accounted[index] ||
	    (end.position == plan->accounted[index] && !plan->stop.pc &&
	     end.next_note <= plan->notes_accounted))
		return;
	if (plan->tiers[index] == TIER_LOG)
		account_log(thread, index, end,
			    tsc_to_ns(burst, leg->paused_tsc));
	else if (is_timed(burst))
		note_stretch(thread, leg, (int64_t)(to - leg->resumed_at));
	else
		sampler_skip(&thread->sampler, to - plan->accounted[index]);
	if (plan->tiers[index] == TIER_COUNT && thread->sampler.hashed)
		account_sieved(thread, index, end);
	plan->accounted[index] = end.position;
}

bool is_last_log(const struct thread *thread, uint8_t leg)
{
	unsigned int last = thread->plan.nr_legs - 1;

	return thread->plan.active && thread->plan.tiers[last] == TIER_LOG &&
	       leg == (uint8_t)(thread->slot_address +
				offsetof(struct slot, legs[last]));
}

void account_last_log(struct thread *thread, int64_t position, uint64_t ns)
{
	struct plan *plan = &thread->plan;
	unsigned int last = plan->nr_legs - 1;
	struct progress end = {
		position,
		__atomic_load_n(&thread->slot->next_note, __ATOMIC_ACQUIRE),
	};

	for (unsigned int i = 0; i < last; i++)
		account_leg(thread, i, progress_of(&thread->slot->legs[i]));
	if (position < plan->accounted[last] || position > 0)
		return;
	account_log(thread, last, end, ns);
	plan->accounted[last] = position;
}
