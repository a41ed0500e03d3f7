// SPDX-License-Identifier: GPL-2.0
#include "record/burst/block.h"
#include "record/burst/hashed.h"
#include "record/burst/note.h"
#include "record/burst/sieve.h"
#include "util/alloc.h"

#define HASH_BITS 32

bool sieve_is_supported(void)
{
	return __builtin_cpu_supports("sse4.2") &&
	       __builtin_cpu_supports("bmi2");
}

void sieve_narrow(struct cache *cache, unsigned int shift)
{
	if (shift == cache->sieve_shift)
		return;
	cache->sieve_shift = shift;
	for (size_t i = 0; i < cache->nr_sieves; i++)
		__atomic_store_n(cache->code + cache->sieves[i],
				 HASH_BITS - shift, __ATOMIC_RELAXED);
}

static bool is_fixed(const struct x86_mem *mem)
{
	return mem->base == NO_REG && mem->index == NO_REG;
}

/* Whether one lea gives the address. */
static bool is_easy(const struct x86_access *access)
{
	const struct x86_mem *mem = &access->mem;

	if (access->form != FORM_PLAIN)
		return false;
	if (mem->segment == SEG_FLAT)
		return is_fixed(mem) || x86_fits32(mem->disp);
	return mem->index == NO_REG && mem->base != RCX && !mem->addr32 &&
	       x86_fits32(mem->disp);
}

static bool are_easy(const struct x86_insn *insn)
{
	return is_easy(&insn->accesses[0]) &&
	       is_easy(&insn->accesses[insn->nr_accesses - 1]);
}

static bool names(const struct x86_mem *mem, enum x86_reg reg)
{
	return mem->base == reg || mem->index == reg;
}

/* Puts the address into rcx, whose value stays in the slot. */
static void load_address(struct emitter *e, struct x86_mem mem)
{
	if (mem.segment == SEG_FS) {
		emit_mem(e, OP_LOAD, RCX, SLOT_FIELD(fs_base));
		mem.segment = SEG_FLAT;
		mem.index = RCX;
		mem.scale = 1;
	}
	if (is_fixed(&mem))
		emit(e, x86_load_constant(RCX, mem.addr32 ? (uint32_t)mem.disp :
							    mem.disp));
	else
		emit_mem(e, OP_LEA, RCX, mem);
}

/* rorx rcx, reg, bits */
static void emit_rotate(struct emitter *e, enum x86_reg reg, unsigned int bits)
{
	emit(e, X86_CODE(0xc4, reg & 8 ? 0xc3 : 0xe3, 0xfb, 0xf0,
			 0xc8 | (reg & 7), bits));
}

/* Leaves ecx zero if the block passes: its hash's top bits are rotated there. */
static void emit_hash(struct emitter *e, const struct x86_mem *mem)
{
	struct cache *cache = e->cache;
	enum x86_reg address = mem->base;

	if (address == NO_REG || mem->index != NO_REG || mem->disp ||
	    mem->segment != SEG_FLAT || mem->addr32) {
		load_address(e, *mem);
		address = RCX;
	}
	emit_rotate(e, address, HASHED_BLOCK_SHIFT);
	/* crc32 ecx, gs:seed, whose two inputs can change places. */
	emit(e, x86_with_immediate(
			X86_CODE(0x65, 0xf2, 0x0f, 0x38, 0xf1, 0x0c, 0x25),
			offsetof(struct slot, seed), 4));
	emit_rotate(e, RCX, HASH_BITS - cache->sieve_shift);
	cache->sieves = xgrow(cache->sieves, &cache->sieves_capacity,
			      cache->nr_sieves + 1, sizeof(*cache->sieves));
	cache->sieves[cache->nr_sieves++] = emit_offset(e) - 1;
}

/* Every access of @step has the same address. */
static void sieve_address(struct emitter *e, const struct text *text,
			  const struct step *step)
{
	const struct x86_mem *mem = &step->insn.accesses[0].mem;
	struct cache *cache = e->cache;
	struct emitter aside;
	uint32_t block, site;

	if (is_fixed(mem) && mem->segment == SEG_FLAT && !mem->addr32 &&
	    !hashed_selects(cache->sieve_seed, cache->sieve_shift, mem->disp))
		return;
	if (names(mem, R11))
		emit_lend_r11(e);
	if (names(mem, RCX))
		emit_unspill(e, RCX);
	emit_spill(e, RCX);
	emit_hash(e, mem);
	site = emit_jump_if_ecx_zero(e);

	block = block_add(cache, text, step, step + 1);
	cache->blocks[block].by_address = true;
	/* There are many of these, and this mode logs little. */
	aside = *e;
	aside.area = &cache->areas[AREA_LOG];
	cache_patch(cache, site, emit_offset(&aside));
	if (names(mem, RCX))
		emit_mem(&aside, OP_LOAD, RCX, slot_reg(RCX));
	load_address(&aside, *mem);
	emit_mem(&aside, OP_STORE, RCX, SLOT_FIELD(hit));
	emit_detour(&aside, runtime_hit, block);
	emit_jump(&aside, CC_ALWAYS, emit_offset(e));
}

static bool same_address(const struct x86_mem *a, const struct x86_mem *b)
{
	return a->disp == b->disp && a->base == b->base &&
	       a->index == b->index && a->scale == b->scale &&
	       a->segment == b->segment && a->addr32 == b->addr32;
}

static void sieve_accesses(struct emitter *e, const struct text *text,
			   const struct step *step)
{
	const struct x86_insn *insn = &step->insn;
	struct step part;

	if (!are_easy(insn)) {
		note_registers(e, insn,
			       block_add(e->cache, text, step, step + 1));
		return;
	}
	if (same_address(&insn->accesses[0].mem,
			 &insn->accesses[insn->nr_accesses - 1].mem)) {
		sieve_address(e, text, step);
		return;
	}
	part = *step;
	part.insn.nr_accesses = 1;
	for (int i = 0; i < insn->nr_accesses; i++) {
		part.insn.accesses[0] = insn->accesses[i];
		sieve_address(e, text, &part);
	}
}

void sieve_before(struct emitter *e, const struct text *text,
		  const struct step *step)
{
	const struct x86_insn *insn = &step->insn;

	if (!e->sieves)
		return;
	if (insn->nr_accesses)
		sieve_accesses(e, text, step);
	if (insn->regs_used & REG_BIT(RCX))
		emit_unspill(e, RCX);
}

void sieve_end_string(struct emitter *e)
{
	if (!e->sieves)
		return;
	emit_mirror(e, REG_BIT(RCX));
	note_string_end(e);
}
