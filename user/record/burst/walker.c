// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdlib.h>

#include "record/burst/walker.h"
#include "record/objects/origins.h"
#include "record/objects/x86_dwarf.h"
#include "util/alloc.h"
#include "x86/insn.h"

#define OWN_FRAMES 2
#define CALL_LENGTH_MAX 8

struct known_frame {
	struct call_stack stack;
	uint8_t depth;
	uint8_t own_frames;
};

/* A made-up return address, as at the top of a coroutine, has no frame above. */
static bool follows_call(struct image *image, struct text *text, uint64_t pc)
{
	for (uint64_t length = 2;
	     length <= CALL_LENGTH_MAX && pc - length >= text->mapping.start;
	     length++) {
		uint8_t code[CALL_LENGTH_MAX];
		struct x86_insn insn;

		x86_decode(&insn, pc - length, code,
			   image_read_code(image, text, pc - length, code,
					   length));
		if (insn.length == length &&
		    (insn.flow == FLOW_CALL || insn.flow == FLOW_CALL_INDIRECT))
			return true;
	}
	return false;
}

/* Where a register is kept, from the caller's rsp: 0 if nowhere, 1 if unclear. */
static int64_t saved_at(Dwarf_Frame *rules, int reg)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(rules, reg, room, &ops, &count))
		return 1;
	if (!count)
		return 0;
	return count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			       ops[1].atom == DW_OP_plus_uconst ?
		       (int64_t)ops[1].number :
		       1;
}

/* False unless the unwind tables give the next frame by the usual rules. */
static bool find_next(struct module *module, uint64_t offset,
		      struct frame *frame)
{
	const struct binary *binary = module_binary(module);
	int64_t saved_rbp, saved_return;
	struct frame_rule rule;
	Dwarf_Frame *rules;
	uint64_t address;

	if (!binary || !binary_address(binary, offset, &address))
		return false;
	rule = binary_frame_rule(binary, address);
	if ((rule.reg != DWARF_RSP && rule.reg != DWARF_RBP) ||
	    rule.offset < 8 || rule.offset > INT32_MAX ||
	    dwarf_cfi_addrframe(binary->frames, address, &rules))
		return false;
	saved_rbp = saved_at(rules, DWARF_RBP);
	saved_return = saved_at(rules, DWARF_RETURN);
	free(rules);
	frame->size = (int32_t)rule.offset;
	frame->saved_rbp = (int32_t)saved_rbp;
	frame->from_rbp = rule.reg == DWARF_RBP;
	return saved_return == -8 && saved_rbp <= 0 &&
	       saved_rbp >= -rule.offset;
}

static bool has_next(struct image *image, struct known_frame *known,
		     struct frame *frame)
{
	uint64_t call = frame->return_address - 1;
	struct text *text = image_text_at(image, call);

	if (known->depth == CALL_STACK_MAX || !text ||
	    !follows_call(image, text, frame->return_address))
		return false;
	known->own_frames += !is_library_frame(text->module->symbols,
					       text_offset(text, call));
	return known->own_frames < OWN_FRAMES &&
	       find_next(text->module, text_offset(text, call), frame);
}

/* As the runtime searches: gives the frame, or the empty place for it. */
static struct frame *find_place(const struct cache *cache, uint32_t parent,
				uint64_t return_address)
{
	uint16_t index = ((uint32_t)return_address + parent) * FRAME_HASH >> 16;

	while (cache->frames[index].parent &&
	       (cache->frames[index].parent != parent ||
		cache->frames[index].return_address != return_address))
		index++;
	return &cache->frames[index];
}

bool walker_learn(struct walker *walker, struct cache *cache,
		  struct image *image, uint32_t parent, uint64_t return_address)
{
	struct frame *place = find_place(cache, parent, return_address);
	struct frame frame = { .return_address = return_address };
	struct known_frame known = { 0 };
	uint64_t number;

	if (!cache->nr_frames)
		map_clear(&walker->numbers);
	number = map_get(&walker->numbers, parent);
	if (number)
		known = walker->known[number - 1];
	if ((!number && parent != FRAME_ROOT) || known.depth == CALL_STACK_MAX)
		return false;
	/* Another thread has asked first. */
	if (place->parent)
		return true;
	known.stack.returns[known.depth++] = return_address;
	frame.is_last =
		walker->are_unreliable || !has_next(image, &known, &frame);
	frame.stack = stack_set_id(&walker->stacks, image->modules->sink,
				   known.stack.returns, known.depth);
	if (frame.stack >= walker->nr_stacks)
		walker->nr_stacks = frame.stack + 1;

	walker->known = xgrow(walker->known, &walker->capacity,
			      cache->nr_frames + 1, sizeof(known));
	walker->known[cache->nr_frames++] = known;
	map_put(&walker->numbers, (place - cache->frames) * sizeof(frame) + 2,
		cache->nr_frames);
	*place = frame;
	__atomic_store_n(&place->parent, parent, __ATOMIC_RELEASE);
	return true;
}

void walker_free(struct walker *walker)
{
	free(walker->known);
	map_clear(&walker->numbers);
}
