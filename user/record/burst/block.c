// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "record/burst/block.h"
#include "record/burst/probe.h"
#include "util/alloc.h"
#include "x86/registers.h"

#define SITES_MAX X86_LANES_MAX
static_assert(BLOCK_STEPS_MAX * X86_ACCESSES_MAX <= SITES_MAX, "sites");

static void add_instruction(struct cache *cache, struct log_block *block,
			    const struct x86_insn *insn)
{
	cache->ops =
		xgrow(cache->ops, &cache->ops_capacity,
		      cache->nr_ops + X86_ACCESSES_MAX, sizeof(*cache->ops));
	for (int i = 0; i < insn->nr_accesses; i++) {
		const struct x86_mem *mem = &insn->accesses[i].mem;

		cache->ops[cache->nr_ops++] = (struct log_op){
			.access = insn->accesses[i],
			.site = SITE_UNKNOWN,
			.instruction = block->nr_instructions,
			.distance = block->size,
			.slots = probe_slots(insn, i),
			.base_factor = mem->base != NO_REG,
			.index_factor = mem->index != NO_REG ? mem->scale : 0,
		};
	}
	cache->native = xgrow(cache->native, &cache->native_capacity,
			      cache->native_size + insn->length, 1);
	memcpy(cache->native + cache->native_size, insn->bytes, insn->length);
	cache->native_size += insn->length;

	block->size += insn->length;
	block->nr_ops += insn->nr_accesses;
	block->nr_instructions++;
	block->returns = insn->flow == FLOW_RETURN && insn->nr_accesses;
}

uint32_t block_add(struct cache *cache, const struct text *text,
		   const struct step *first, const struct step *end)
{
	struct log_block block = {
		.ip = first->insn.pc,
		.offset = text_offset(text, first->insn.pc),
		.module = text->module->id,
		.code_block = MST_NO_ID,
		.first_op = cache->nr_ops,
		.first_byte = cache->native_size,
		.guarded = first->guarded,
	};

	for (const struct step *step = first; step < end; step++)
		if (step->insn.flow != FLOW_UNSUPPORTED)
			add_instruction(cache, &block, &step->insn);
	cache->blocks = xgrow(cache->blocks, &cache->blocks_capacity,
			      cache->nr_blocks + 1, sizeof(block));
	cache->blocks[cache->nr_blocks] = block;
	return cache->nr_blocks++;
}

uint32_t block_site(const struct cache *cache, struct sink *sink,
		    const struct log_block *block, struct log_op *op)
{
	struct sink_site site;

	if (op->site != SITE_UNKNOWN)
		return op->site;
	site = (struct sink_site){
		.module = block->module,
		.offset = block->offset + op->distance,
		.ip = block->ip + op->distance,
		.size = op->access.size,
		.kind = op->access.store ? MST_STORE : MST_LOAD,
		.static_class = x86_is_constant(&op->access) ?
					MST_CLASS_CONSTANT :
					MST_CLASS_UNKNOWN,
	};
	op->site = sink_hold_site(sink, cache->holdings, &site);
	return op->site;
}

static void decode_at(const struct cache *cache, const struct log_block *block,
		      uint64_t pc, struct x86_insn *insn)
{
	size_t distance = pc - block->ip;

	x86_memo_decode(cache->memo, insn, pc,
			cache->native + block->first_byte + distance,
			block->size - distance);
}

unsigned int block_instructions_before(const struct cache *cache,
				       const struct log_block *block,
				       uint64_t pc)
{
	unsigned int count = 0;
	struct x86_insn insn;

	for (uint64_t at = block->ip;
	     at != pc && count < block->nr_instructions; count++) {
		decode_at(cache, block, at, &insn);
		at += insn.length;
	}
	return count;
}

static uint32_t define(const struct cache *cache, struct sink *sink,
		       const struct log_block *block, struct cut from,
		       struct cut to)
{
	struct mst_instruction instructions[BLOCK_STEPS_MAX] = { 0 };
	uint32_t sites[SITES_MAX];
	uint64_t successors[X86_SUCCESSORS_MAX], pc = block->ip;
	struct mst_code_block code = { .module = block->module,
				       .instructions = instructions,
				       .sites = sites };
	struct x86_insn insn = { 0 };

	for (unsigned int i = 0; i < to.instructions; i++, pc += insn.length) {
		decode_at(cache, block, pc, &insn);
		if (i == from.instructions)
			code.ip = pc;
		if (i >= from.instructions)
			instructions[code.nr_instructions++] =
				x86_memo_instruction(cache->memo, &insn);
	}
	for (unsigned int i = from.accesses; i < to.accesses; i++) {
		/* Lanes share one op. */
		struct log_op *op =
			block_ops(cache, block) + (i < block->nr_ops ? i : 0);

		sites[code.nr_sites++] = block_site(cache, sink, block, op);
		instructions[op->instruction - from.instructions].nr_sites++;
	}
	code.offset = code.ip - block->ip + block->offset;
	x86_end_block(&code, &insn, successors);
	return sink_hold_code_block(sink, cache->holdings, &code);
}

static bool has_simple_ops(const struct cache *cache,
			   const struct log_block *block)
{
	for (unsigned int i = 0; i < block->nr_ops; i++) {
		const struct x86_access *access =
			&block_ops(cache, block)[i].access;

		if (access->form != FORM_PLAIN ||
		    access->mem.segment != SEG_FLAT || access->mem.addr32)
			return false;
	}
	return true;
}

uint32_t block_excerpt(struct cache *cache, struct sink *sink,
		       struct log_block *block, struct cut from, struct cut to)
{
	uint64_t key, found;

	if (!from.instructions && !from.accesses &&
	    to.instructions == block->nr_instructions &&
	    to.accesses == block->nr_ops) {
		if (block->code_block == MST_NO_ID) {
			block->code_block =
				define(cache, sink, block, from, to);
			block->simple = has_simple_ops(cache, block);
		}
		return block->code_block;
	}
	key = (uint64_t)(block - cache->blocks) << 32 |
	      (uint32_t)from.instructions << 24 | from.accesses << 16 |
	      to.instructions << 8 | to.accesses;
	found = map_get(&cache->excerpts, key);
	if (!found) {
		found = 1 + (uint64_t)define(cache, sink, block, from, to);
		map_put(&cache->excerpts, key, found);
	}
	return found - 1;
}
