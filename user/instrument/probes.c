// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "instrument/probes.h"
#include "instrument/strides.h"
#include "util/alloc.h"

#define STD 0xfd
#define POPF 0x9d
/* Opcodes, less the bit of their width. */
#define MOVS 0xa4
#define STOS 0xaa
#define LODS 0xac

/* A read-modify-write is one of these. */
struct traced {
	const struct x86_access *access;
	uint32_t insn;
	uint8_t flags; /* PTWRITE_LOAD and PTWRITE_STORE */
	uint8_t class;
	bool is_implied; /* unless it becomes the proxy */
};

struct plan {
	struct program *program;
	const struct body *body;
	struct piece *pieces;
	uint8_t *strided;
	struct traced *block;
	size_t count;
	bool may_go_backward;
};

/* The ABI has the direction flag clear at each call and return. */
static bool sets_direction(const struct body *body)
{
	for (uint32_t i = 0; i < body->nr_insns; i++)
		if (body->insns[i].bytes[0] == STD ||
		    body->insns[i].bytes[0] == POPF)
			return true;
	return false;
}

/* Whether rcx gives the number of its elements, which lie upward. */
static bool is_countable(const struct plan *plan, const struct traced *traced)
{
	const struct x86_insn *insn = &plan->body->insns[traced->insn];
	uint8_t opcode = insn->bytes[insn->length - 1] & ~1;

	return (opcode == MOVS || opcode == STOS || opcode == LODS) &&
	       !traced->access->mem.addr32 && !plan->may_go_backward;
}

/* Why general registers alone do not give the address, or NULL. */
static const char *obstacle(const struct plan *plan,
			    const struct traced *traced)
{
	const struct x86_access *access = traced->access;

	if (access->mem.segment != SEG_FLAT)
		return "a thread-local access, whose base is in no general register";
	if (access->form == FORM_REPEATED)
		return is_countable(plan, traced) ?
			       NULL :
			       "a repeated string instruction that may stop early or go backward";
	if (x86_has_lanes(access))
		return "a masked, gathering or scattering access";
	if (access->form != FORM_PLAIN)
		return "xlat, or a bit test by a register";
	return NULL;
}

static bool modifies(const struct x86_insn *insn)
{
	const struct x86_access *load = &insn->accesses[0], *store = load + 1;

	return insn->nr_accesses == 2 && !load->store && store->store &&
	       load->size == store->size && load->mem.disp == store->mem.disp &&
	       load->mem.base == store->mem.base &&
	       load->mem.index == store->mem.index;
}

static void collect_access(struct plan *plan, uint32_t index, int number,
			   uint8_t flags)
{
	const struct x86_insn *insn = &plan->body->insns[index];
	struct traced traced = { &insn->accesses[number], index, flags,
				 MST_CLASS_IRREGULAR, false };
	const char *reason = obstacle(plan, &traced);

	if (body_is_constant(plan->body, traced.access))
		traced.class = MST_CLASS_CONSTANT;
	else if (plan->strided[index] >> number & 1 ||
		 traced.access->form == FORM_REPEATED)
		traced.class = MST_CLASS_STRIDED;
	traced.is_implied = traced.class == MST_CLASS_CONSTANT &&
			    flags == PTWRITE_LOAD &&
			    !plan->program->options->no_proxies;
	plan->pieces[index].is_inert = false;
	if (reason && !traced.is_implied)
		program_omit(plan->program, LEFT_ACCESS, insn->pc, reason);
	else
		plan->block[plan->count++] = traced;
}

static void collect(struct plan *plan, uint32_t index)
{
	const struct x86_insn *insn = &plan->body->insns[index];
	bool stores = plan->program->options->stores;

	if (!program_is_chosen(plan->program, insn->pc, x86_next_pc(insn)))
		return;
	if (stores && modifies(insn)) {
		collect_access(plan, index, 0, PTWRITE_LOAD | PTWRITE_STORE);
		return;
	}
	for (int i = 0; i < insn->nr_accesses; i++)
		if (!insn->accesses[i].store)
			collect_access(plan, index, i, PTWRITE_LOAD);
		else if (stores)
			collect_access(plan, index, i, PTWRITE_STORE);
}

/* A load that is traced anyway, or else a constant one. A string may be empty. */
static struct traced *choose_proxy(const struct plan *plan)
{
	struct traced *proxy = NULL;

	for (size_t i = 0; i < plan->count; i++) {
		struct traced *traced = &plan->block[i];

		if (!(traced->flags & PTWRITE_LOAD) || obstacle(plan, traced) ||
		    traced->access->form == FORM_REPEATED)
			continue;
		if (!traced->is_implied)
			return traced;
		proxy = proxy ? proxy : traced;
	}
	return proxy;
}

static void add_probe(struct plan *plan, uint32_t insn,
		      struct ptwrite_site site, enum x86_reg reg)
{
	struct program *program = plan->program;
	struct piece *piece = &plan->pieces[insn];

	piece->probes[piece->nr_probes++] = reg;
	program->sites = xgrow(program->sites, &program->sites_capacity,
			       program->result.ptwrites + 1, sizeof(site));
	program->sites[program->result.ptwrites++] = site;
}

static void trace(struct plan *plan, const struct traced *traced,
		  uint32_t implied_loads)
{
	const struct x86_insn *insn = &plan->body->insns[traced->insn];
	const struct x86_mem *mem = &traced->access->mem;
	enum x86_reg reg = mem->index;
	struct ptwrite_site site = {
		.original = insn->pc,
		.displacement = mem->disp,
		.implied_loads = implied_loads,
		.size = traced->access->size,
		.scale = mem->scale,
		.flags = traced->flags | (mem->addr32 ? PTWRITE_WRAP32 : 0),
		.static_class = traced->class,
	};

	if (traced->access->form == FORM_REPEATED) {
		reg = mem->base;
		site.scale = 1;
		site.flags |= PTWRITE_REPEATED;
		site.role = PTWRITE_FIRST;
		add_probe(plan, traced->insn, site, RCX);
		site.role = PTWRITE_SECOND;
	} else if (mem->base == NO_REG && mem->index == NO_REG) {
		/* Any register would do; this one holds none of the data. */
		reg = RSP;
		site.scale = 0;
		site.flags |= insn->rip_relative ? PTWRITE_IP_RELATIVE : 0;
	} else if (mem->index == NO_REG) {
		reg = mem->base;
		site.scale = 1;
	} else if (mem->base == mem->index) {
		site.scale++;
	} else if (mem->base != NO_REG) {
		site.role = PTWRITE_FIRST;
		add_probe(plan, traced->insn, site, mem->base);
		site.role = PTWRITE_SECOND;
	}
	add_probe(plan, traced->insn, site, reg);
	plan->program->result.by_class[traced->class]++;
	plan->program->result.implied_loads += implied_loads;
}

static void plan_block(struct plan *plan, const struct block *block)
{
	uint32_t implied_loads = 0;
	struct traced *proxy;

	plan->count = 0;
	for (uint32_t i = block->first; i < block->end; i++)
		collect(plan, i);
	proxy = choose_proxy(plan);
	if (proxy)
		proxy->is_implied = false;
	for (size_t i = 0; i < plan->count; i++)
		implied_loads += plan->block[i].is_implied;
	for (size_t i = 0; i < plan->count; i++) {
		const struct traced *traced = &plan->block[i];

		if (!traced->is_implied)
			trace(plan, traced,
			      traced == proxy ? implied_loads : 0);
		else if (!proxy)
			program_omit(plan->program, LEFT_ACCESS,
				     plan->body->insns[traced->insn].pc,
				     obstacle(plan, traced));
	}
}

void probes_plan(struct program *program, const struct body *body,
		 struct piece *pieces)
{
	struct plan plan = {
		.program = program,
		.body = body,
		.pieces = pieces,
		.strided = strides_find(body),
		.may_go_backward = sets_direction(body),
		.block = xcalloc((size_t)body->nr_insns * X86_ACCESSES_MAX,
				 sizeof(*plan.block)),
	};

	for (uint32_t i = 0; i < body->nr_blocks; i++)
		plan_block(&plan, &body->blocks[i]);
	free(plan.strided);
	free(plan.block);
}
