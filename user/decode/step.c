// SPDX-License-Identifier: GPL-2.0
#include <linux/memsamp.h>
#include <stdlib.h>
#include <string.h>

#include "decode/step.h"
#include "util/alloc.h"
#include "util/map.h"
#include "x86/insn.h"

#define CACHE_SLOTS 4096

struct step_decoder {
	struct x86_insn cache[CACHE_SLOTS];
};

/* A step in a record, and what came of it. */
struct outcome {
	const struct memsamp_step *step;
	const struct memsamp_step_vectors *vectors; /* or NULL */
	const struct memsamp_step *next; /* NULL for the last */
	uint64_t next_ip;
	uint64_t fs_base;
};

struct step_decoder *step_decoder_create(void)
{
	return xcalloc(1, sizeof(struct step_decoder));
}

void step_decoder_destroy(struct step_decoder *decoder)
{
	free(decoder);
}

/* The bytes are compared, so patched code and other processes do no harm. */
static const struct x86_insn *decode(struct step_decoder *decoder,
				     const struct memsamp_step *step)
{
	struct x86_insn *insn = &decoder->cache[mix64(step->ip) % CACHE_SLOTS];
	size_t size = step->flags & MEMSAMP_STEP_SIZE_MASK;

	if (insn->pc != step->ip || !insn->length || insn->length > size ||
	    insn->flow == FLOW_UNSUPPORTED ||
	    memcmp(insn->bytes, step->code, insn->length) != 0)
		x86_decode(insn, step->ip, step->code, size);
	return insn;
}

static bool is_repeated(const struct x86_insn *insn)
{
	return insn->nr_accesses && insn->accesses[0].form == FORM_REPEATED;
}

/* If not, something else ran: a restartable sequence was aborted, say. */
static bool can_lead_to(const struct x86_insn *insn, uint64_t ip)
{
	switch (insn->flow) {
	case FLOW_NEXT:
		return ip == x86_next_pc(insn) ||
		       (ip == insn->pc && is_repeated(insn));
	case FLOW_BRANCH:
	case FLOW_LOOP:
		return ip == x86_next_pc(insn) || ip == insn->target;
	case FLOW_JUMP:
	case FLOW_CALL:
		return ip == insn->target;
	case FLOW_JUMP_INDIRECT:
	case FLOW_CALL_INDIRECT:
	case FLOW_RETURN:
		return true;
	default:
		return false;
	}
}

static uint64_t rounds_left(const struct x86_insn *insn,
			    const struct memsamp_step *step)
{
	uint64_t rcx = step->regs[RCX];

	return insn->accesses[0].mem.addr32 ? (uint32_t)rcx : rcx;
}

/* A hypervisor that emulates a string may run many of its rounds in one step. */
static bool ran_one_round(const struct x86_insn *insn,
			  const struct outcome *outcome)
{
	uint64_t before = rounds_left(insn, outcome->step);

	return !outcome->next || before - rounds_left(insn, outcome->next) <= 1;
}

static bool is_certain(const struct x86_insn *insn,
		       const struct outcome *outcome)
{
	if (!can_lead_to(insn, outcome->next_ip))
		return false;
	if (is_repeated(insn))
		return ran_one_round(insn, outcome);
	return !insn->nr_accesses || !x86_has_lanes(&insn->accesses[0]) ||
	       outcome->vectors;
}

/* A vector picks a lane by that lane's highest bit. */
static uint64_t lane_mask(const struct x86_insn *insn,
			  const struct x86_access *access, const uint8_t *mask)
{
	size_t room = sizeof(((struct memsamp_step_vectors *)0)->mask);
	uint64_t lanes = 0;

	if (insn->mask.kind == VECTOR_OPMASK) {
		memcpy(&lanes, mask, sizeof(lanes));
		return lanes;
	}
	for (size_t lane = 0; (lane + 1) * access->size <= room; lane++)
		lanes |= (uint64_t)(mask[(lane + 1) * access->size - 1] >> 7)
			 << lane;
	return lanes;
}

static unsigned int find_addresses(const struct x86_insn *insn,
				   const struct x86_access *access,
				   const struct outcome *outcome,
				   uint64_t addresses[X86_LANES_MAX])
{
	const struct memsamp_step_vectors *vectors = outcome->vectors;
	const __u64 *regs = outcome->step->regs;
	const struct x86_values values = {
		.base = regs[access->mem.base % NO_REG],
		.index = regs[access->mem.index % NO_REG],
		.bit = regs[access->bit_reg % NO_REG],
		.fs_base = outcome->fs_base,
	};

	if (vectors && x86_has_lanes(access))
		return x86_lane_addresses(
			access, values, lane_mask(insn, access, vectors->mask),
			vectors->index, addresses);
	if (access->form == FORM_REPEATED && !rounds_left(insn, outcome->step))
		return 0;
	addresses[0] = x86_address(access, values);
	return 1;
}

static void take_accesses(const struct x86_insn *insn,
			  const struct outcome *outcome, step_access_fn take,
			  void *context)
{
	for (unsigned int i = 0; i < insn->nr_accesses; i++) {
		const struct x86_access *access = &insn->accesses[i];
		uint64_t addresses[X86_LANES_MAX];
		unsigned int count =
			find_addresses(insn, access, outcome, addresses);

		for (unsigned int lane = 0; lane < count; lane++)
			take(context, insn->pc, access, addresses[lane]);
	}
}

/* The step at @at, if all of it lies before @end. */
static const struct memsamp_step *step_at(const uint8_t *at, const uint8_t *end,
					  size_t *size)
{
	const struct memsamp_step *step = (const void *)at;

	*size = sizeof(*step);
	if ((size_t)(end - at) < *size)
		return NULL;
	if (step->flags & MEMSAMP_STEP_VECTORS)
		*size += sizeof(struct memsamp_step_vectors);
	return (size_t)(end - at) < *size ? NULL : step;
}

bool step_decode(struct step_decoder *decoder, const void *data, size_t size,
		 uint32_t count, step_access_fn take, step_done_fn done,
		 void *context)
{
	const struct memsamp_step_end *trailer;
	const uint8_t *at = data, *end;
	struct outcome outcome;
	size_t length;

	if (size < sizeof(*trailer))
		return false;
	end = at + size - sizeof(*trailer);
	trailer = (const void *)end;
	outcome.fs_base = trailer->fs_base;
	outcome.next = step_at(at, end, &length);
	for (; count && outcome.next; count--) {
		const struct x86_insn *insn = decode(decoder, outcome.next);

		outcome.step = outcome.next;
		outcome.vectors = outcome.step->flags & MEMSAMP_STEP_VECTORS ?
					  (const void *)(outcome.step + 1) :
					  NULL;
		at += length;
		outcome.next = step_at(at, end, &length);
		outcome.next_ip = outcome.next ? outcome.next->ip : trailer->ip;
		if (!is_certain(insn, &outcome))
			return false;
		take_accesses(insn, &outcome, take, context);
		done(context, insn);
	}
	return !count;
}
