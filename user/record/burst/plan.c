// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "record/burst/account.h"
#include "record/burst/heap.h"
#include "record/burst/meter.h"
#include "record/burst/plan.h"
#include "record/burst/probe.h"
#include "record/burst/sieve.h"
#include "record/burst/transfer.h"
#include "util/clock.h"

/* Counting overshoots its budget a little, so logging starts this early. */
#define LEAD_ACCESSES 256
#define WARM_UP_ACCESSES 4096
#define STRETCH_ACCESSES 32768
#define BUDGET_MAX (UINT64_C(1) << 48)

static unsigned int leg_index(const struct thread *thread)
{
	uint64_t first = thread->slot_address + offsetof(struct slot, legs);
	uint64_t index =
		(__atomic_load_n(&thread->slot->leg, __ATOMIC_ACQUIRE) -
		 first) /
		sizeof(struct leg);

	return index < thread->plan.nr_legs ? index : thread->plan.nr_legs;
}

struct leg *plan_leg(const struct thread *thread)
{
	return &thread->slot->legs[leg_index(thread)];
}

bool plan_is_spent(const struct thread *thread)
{
	return leg_index(thread) == thread->plan.nr_legs;
}

static enum tier outside_tier(const struct thread *thread, enum tier tier)
{
	return burst_of(thread)->request.callees && tier != TIER_IDLE ?
		       TIER_OUTSIDE :
		       tier;
}

enum tier plan_tier(const struct thread *thread)
{
	enum tier tier = thread->plan.tiers[leg_index(thread)];

	return thread->slot->guard ? tier : outside_tier(thread, tier);
}

static uint64_t dispatch_address(struct cache *cache, enum tier tier)
{
	transfer_prepare(cache, tier);
	return cache->base + cache->dispatch[tier];
}

/* Landings of another tier, or of dropped code, must not be returned to. */
static void reset_shadow(struct thread *thread, enum tier tier)
{
	const struct cache *cache = &thread->space->cache;
	uint64_t entry = cache->base + cache->lookup[tier];
	struct plan *plan = &thread->plan;

	if (plan->shadow_entry == entry &&
	    plan->generation == cache->generation)
		return;
	plan->shadow_entry = entry;
	plan->generation = cache->generation;
	for (int i = 0; i < NR_SHADOW_RETURNS; i++)
		thread->slot->shadow[i] = entry;
}

static void add_leg(struct thread *thread, enum tier tier, uint64_t budget)
{
	struct cache *cache = &thread->space->cache;
	struct plan *plan = &thread->plan;
	int64_t position =
		-(int64_t)(budget < BUDGET_MAX ? budget : BUDGET_MAX);

	thread->slot->legs[plan->nr_legs] = (struct leg){
		.position = position,
		.entry = dispatch_address(cache, tier),
		.outside_entry =
			dispatch_address(cache, outside_tier(thread, tier)),
		.cpu = MST_CPU_UNKNOWN,
		.next_note = -NOTE_SLOTS,
	};
	plan->tiers[plan->nr_legs] = tier;
	plan->accounted[plan->nr_legs++] = position;
	if (tier_pairs_calls(tier))
		reset_shadow(thread, tier);
}

/* Returns whether the log has room for all of @accesses. */
static bool add_log_leg(struct thread *thread, uint64_t accesses)
{
	uint64_t slots = accesses + BLOCK_SLOTS_MAX + 1;

	add_leg(thread, TIER_LOG, slots < LOG_SLOTS ? slots : LOG_SLOTS);
	return slots <= LOG_SLOTS;
}

static void end_plan(struct thread *thread, uint64_t entry)
{
	thread->slot->legs[thread->plan.nr_legs] =
		(struct leg){ .entry = entry };
	thread->plan.tiers[thread->plan.nr_legs] = TIER_COUNT;
}

static void plan_timed(struct thread *thread)
{
	const struct sampler *sampler = &thread->sampler;

	if (sampler->left &&
	    !add_log_leg(thread, sampler->gap + sampler->left)) {
		end_plan(thread, ENTRY_ASK);
		return;
	}
	add_leg(thread, TIER_COUNT, WARM_UP_ACCESSES);
	add_leg(thread, TIER_COUNT, STRETCH_ACCESSES);
	end_plan(thread, ENTRY_NATIVE);
}

static void plan_counted(struct thread *thread)
{
	const struct sampler *sampler = &thread->sampler;
	uint64_t gap = sampler->gap;

	if (burst_of(thread)->request.roi && !thread->space->roi_depth) {
		add_leg(thread, TIER_IDLE, 1);
	} else if (sampler->window.rate == 1 ||
		   gap + sampler->left + sampler->rest < LOG_SLOTS / 2) {
		/* Logging whole short periods is cheaper than asking for each. */
		add_log_leg(thread, LOG_SLOTS);
	} else {
		if (gap > LEAD_ACCESSES) {
			add_leg(thread, TIER_COUNT, gap - LEAD_ACCESSES);
			gap = LEAD_ACCESSES;
		}
		add_log_leg(thread, gap + sampler->left);
	}
	end_plan(thread, ENTRY_ASK);
}

/* Logging a loop that touches no memory would slow it down for nothing. */
static void plan_awaiting(struct thread *thread)
{
	thread->sampler.idle = 0;
	add_leg(thread, TIER_AWAIT, 1);
	end_plan(thread, ENTRY_ASK);
}

bool plan_is_idle(const struct thread *thread)
{
	return thread->sampler.idle >= PATH_LIMIT;
}

static void clear_notes(struct thread *thread)
{
	thread->slot->next_note = -NOTE_SLOTS;
	thread->plan.notes_accounted = -NOTE_SLOTS;
	sieve_narrow(&thread->space->cache,
		     burst_of(thread)->sampling.subset.shift);
	for (unsigned int i = 0; i < thread->plan.nr_legs; i++)
		thread->slot->legs[i].next_note = -NOTE_SLOTS;
}

void plan_make(struct thread *thread)
{
	thread->plan.nr_legs = 0;
	thread->plan.active = true;
	thread->plan.stop.pc = 0;
	thread->plan.logged_ns = 0;
	thread->plan.made_ns = now_ns();
	thread->plan.sieved_ns = thread->plan.made_ns;
	thread->slot->leg = thread->slot_address + offsetof(struct slot, legs);
	thread->slot->recall = 0;
	thread->space->region.header->has_threads =
		!!thread->space->threads->next;
	clear_notes(thread);
	if (plan_is_idle(thread))
		plan_awaiting(thread);
	else if (is_timed(burst_of(thread)))
		plan_timed(thread);
	else
		plan_counted(thread);
}

void plan_account(struct thread *thread)
{
	struct progress ends[NR_LEGS];
	unsigned int count;

	if (!thread->plan.active)
		return;
	/* First: every call that was made by then is in the ring. */
	count = MIN(leg_index(thread) + 1, thread->plan.nr_legs);
	for (unsigned int i = 0; i < count; i++)
		ends[i] = progress_of(&thread->slot->legs[i]);
	heap_take_calls(thread);
	for (unsigned int i = 0; i < count; i++)
		account_leg(thread, i, ends[i]);
}

void plan_take_notes(struct thread *thread)
{
	plan_account(thread);
	clear_notes(thread);
}

static enum mst_cause timed_end(struct thread *thread, enum mst_cause otherwise)
{
	if (thread->native_cause)
		return thread->native_cause;
	return thread->slot->reason == REASON_SYSCALL ? MST_CAUSE_SYSCALL :
							otherwise;
}

void plan_close(struct thread *thread, enum mst_cause end)
{
	struct burst *burst = burst_of(thread);
	struct sampler *sampler = &thread->sampler;

	if (!thread->plan.active)
		return;
	plan_account(thread);
	thread->plan.active = false;
	if (!is_timed(burst))
		return;
	if (sampler->logged_to_ns > thread->plan.made_ns)
		meter_note_cost(thread,
				sampler->logged_to_ns - thread->plan.made_ns);
	meter_close_window(thread, timed_end(thread, end));
	thread->native_cause = MST_CAUSE_NONE;
}
