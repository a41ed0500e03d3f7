/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes the stretch of native code that is translated in one go. */
#ifndef BURST_SCAN_H
#define BURST_SCAN_H

#include "record/burst/cache.h"
#include "record/burst/image.h"
#include "x86/insn.h"

#define RUN_STEPS_MAX 192
#define BLOCK_STEPS_MAX 24

struct step {
	struct x86_insn insn; /* with only the accesses that are recorded */
	const struct allocator_function *enters; /* or NULL */
	bool may_leave_allocator;
	int8_t mark; /* 1 if it begins the marked region, -1 if it ends it */
	bool starts_block;
	bool is_awaited; /* earlier code jumps here, or calls */
	bool wants_check; /* and may close a loop by that */
	uint32_t loop_bytes; /* to the last jump back here in the run, or 0 */
	uint16_t
		last_writes; /* registers that the block does not write again */
	bool guarded; /* in a function that the user named */
	bool enters_guard; /* and its first instruction */
};

/* In rising order of address, with gaps where nothing falls through. */
struct run {
	enum tier tier;
	struct text *text;
	size_t count;
	struct step steps[RUN_STEPS_MAX];
};

/* Gives at least one step, and stops where translated code begins. */
void scan_run(struct run *run, struct cache *cache, struct image *image,
	      uint64_t pc, size_t limit);
/* The step at @pc, or NULL. */
struct step *run_find(struct run *run, uint64_t pc);
/* Why @pc must run natively, or MST_CAUSE_NONE. */
enum mst_cause scan_barrier(struct image *image, uint64_t pc);

static inline bool insn_jumps_directly(const struct x86_insn *insn)
{
	return insn->flow == FLOW_BRANCH || insn->flow == FLOW_LOOP ||
	       insn->flow == FLOW_JUMP;
}

static inline bool insn_is_repeated(const struct x86_insn *insn)
{
	return insn->nr_accesses && insn->accesses[0].form == FORM_REPEATED;
}

static inline bool insn_has_lanes(const struct x86_insn *insn)
{
	return insn->nr_accesses && x86_has_lanes(&insn->accesses[0]);
}

/* Whether its number of accesses is known only when it runs. */
static inline bool insn_varies(const struct x86_insn *insn)
{
	return insn_is_repeated(insn) || insn_has_lanes(insn);
}

static inline bool step_is_recorded(const struct step *step,
				    const struct source_request *request)
{
	return !request->nr_functions || request->callees || step->guarded;
}

/* Whether the next instruction in memory runs afterwards, if not at once. */
static inline bool step_continues(const struct step *step)
{
	switch (step->insn.flow) {
	case FLOW_JUMP:
	case FLOW_JUMP_INDIRECT:
	case FLOW_RETURN:
	case FLOW_UNSUPPORTED:
		return false;
	default:
		return true;
	}
}

#endif
