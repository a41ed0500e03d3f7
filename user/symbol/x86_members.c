// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "symbol/locals.h"
#include "symbol/members.h"
#include "symbol/values.h"
#include "symbol/x86_code.h"
#include "util/alloc.h"
#include "util/order.h"

/* Bounds the memory, at about 40 MiB. */
#define OPS_MAX (1u << 15)
/* Slots of the frame that are followed as if they were registers. */
#define NR_SPILLS 16
#define NR_PLACES (NR_REGISTERS + NR_SPILLS)
#define ALL_SPILLS (UINT32_MAX << NR_REGISTERS)

struct registers {
	struct value in[NR_PLACES];
};

/* What holds before one instruction. */
struct point {
	struct registers registers;
	bool is_reached;
	bool is_stale;
	struct frame_rule cfa;
	uint8_t spill; /* the place that it loads or stores, or 0 */
	uint32_t written; /* a bit for each place */
	/* The locals that concern it. */
	const struct local *slot; /* the one that its sum lies in */
	const struct local *pointers[NR_REGISTERS];
};

struct walk {
	struct members *members;
	struct op *ops;
	struct point *points;
	size_t count;
	unsigned int nr_places; /* the others are never read */
	struct map indexed;
};

static size_t first_op_from(const struct walk *walk, uint64_t pc)
{
	return FIRST_WHERE(i, walk->count, walk->ops[i].pc >= pc);
}

/* Where @sum lies from the start of @local, if it has the same register. */
static bool offset_in(const struct local *local, const struct point *point,
		      const struct sum *sum, int64_t *offset)
{
	bool by_cfa = local->reg == REGISTER_CFA;

	*offset = (int64_t)((uint64_t)sum->constant - local->offset -
			    (by_cfa ? point->cfa.offset : 0));
	return sum->base != REGISTER_NONE &&
	       sum->base == (by_cfa ? point->cfa.reg : local->reg);
}

static uint64_t size_of(const struct local *local)
{
	return local->type->fields->size;
}

static void place_local(struct point *point, const struct op *op,
			const struct local *local)
{
	uint64_t size = local->form == LOCAL_REFERENCE ? 1 : size_of(local);
	bool points = local->form == LOCAL_POINTER ||
		      (local->form == LOCAL_OBJECT && !local->offset);
	int64_t offset;

	if (points && local->reg < NR_REGISTERS && local->reg != REGISTER_RSP) {
		const struct local **known = &point->pointers[local->reg];

		/* Of an object and its base or first member, take the whole. */
		if (!*known || size_of(*known) < size_of(local))
			*known = local;
	} else if (local->form != LOCAL_POINTER &&
		   offset_in(local, point, &op->sum, &offset) &&
		   (uint64_t)offset < size) {
		point->slot = local;
	}
}

static void place_locals(struct walk *walk, const struct local *locals,
			 size_t count)
{
	struct frame_rule cfa = { 0 };

	for (size_t i = 0; i < walk->count; i++) {
		if (walk->ops[i].pc >= cfa.end)
			cfa = binary_frame_rule(walk->members->binary,
						walk->ops[i].pc);
		walk->points[i].cfa = cfa;
	}
	for (const struct local *local = locals; local < locals + count;
	     local++) {
		size_t i = first_op_from(walk, local->start);

		/* A variable is in its slot only after the store that fills it. */
		if (i && local->form == LOCAL_OBJECT && local->offset &&
		    walk->ops[i - 1].effect == EFFECT_STORE)
			i--;
		for (; i < walk->count && walk->ops[i].pc < local->end; i++)
			place_local(&walk->points[i], &walk->ops[i], local);
	}
}

/* Where the sum of instruction @i lies from the CFA, if it is in the frame. */
static bool in_frame(const struct walk *walk, size_t i, int64_t *offset)
{
	const struct local cfa = { .reg = REGISTER_CFA };
	const struct op *op = &walk->ops[i];

	return (op->size || op->effect == EFFECT_SUM) &&
	       offset_in(&cfa, &walk->points[i], &op->sum, offset);
}

/* Below every address that is taken, only the code's own stores can write. */
static size_t find_spills(const struct walk *walk, int64_t spills[NR_SPILLS])
{
	int64_t offset, limit = 0;
	size_t count = 0;

	for (size_t i = 0; i < walk->count; i++)
		if (in_frame(walk, i, &offset) && offset < limit &&
		    (!walk->ops[i].size ||
		     walk->ops[i].sum.index != REGISTER_NONE))
			limit = offset;
	for (size_t i = 0; i < walk->count && count < NR_SPILLS; i++) {
		size_t known = 0;

		if (walk->ops[i].effect != EFFECT_STORE ||
		    !in_frame(walk, i, &offset) || offset >= limit)
			continue;
		while (known < count && spills[known] != offset)
			known++;
		if (known == count)
			spills[count++] = offset;
	}
	return count;
}

static void place_spills(struct walk *walk)
{
	int64_t spills[NR_SPILLS], offset;
	size_t count = find_spills(walk, spills);

	walk->nr_places = NR_REGISTERS + count;
	for (size_t i = 0; i < walk->count; i++) {
		struct point *point = &walk->points[i];
		const struct op *op = &walk->ops[i];

		point->written = op->written;
		if (op->effect != EFFECT_CALL &&
		    op->written & 1u << REGISTER_RSP)
			point->written |= ALL_SPILLS;
		for (size_t j = 0; j < count && in_frame(walk, i, &offset);
		     j++) {
			if (offset == spills[j])
				point->spill = NR_REGISTERS + j;
			if (op->kinds & 1u << MST_STORE &&
			    offset > spills[j] - op->size &&
			    offset < spills[j] + (int64_t)sizeof(uint64_t))
				point->written |= 1u << (NR_REGISTERS + j);
		}
	}
}

/* What is learned of one register holds for its copies too. */
static void learn(const struct walk *walk, struct registers *registers,
		  unsigned int reg, struct value pointer)
{
	struct value old = registers->in[reg];
	bool may_have_copies = !old.type && old.step == 1 && old.unknown;

	for (unsigned int i = 0; may_have_copies && i < walk->nr_places; i++) {
		struct value *copy = &registers->in[i];

		if (copy->unknown == old.unknown && !copy->type &&
		    copy->step == 1)
			*copy = value_add(
				pointer,
				(struct value){ .offset = copy->offset -
							  old.offset });
	}
	registers->in[reg] = pointer;
}

static void copy_registers(const struct walk *walk, struct registers *to,
			   const struct registers *from)
{
	memcpy(to->in, from->in, walk->nr_places * sizeof(*to->in));
}

static void registers_at(const struct walk *walk, size_t i,
			 struct registers *registers)
{
	const struct point *point = &walk->points[i];

	copy_registers(walk, registers, &point->registers);
	for (unsigned int reg = 0; reg < NR_REGISTERS; reg++) {
		const struct local *local = point->pointers[reg];
		struct value *value = &registers->in[reg];

		if (local)
			learn(walk, registers, reg,
			      (struct value){
				      .type = local->type,
				      .offset = (int64_t)(0 - (uint64_t)local
								      ->offset),
			      });
		else if (value->step && !value->unknown)
			value->unknown = 1 + i * NR_REGISTERS + reg;
	}
}

/* A number that lies in a variable is that variable's address. */
static struct value constant_of(const struct walk *walk, int64_t number)
{
	struct value value = { .offset = number };
	uint64_t start;

	value.type = variables_type(walk->members->variables, number, &start);
	if (value.type)
		value.offset -= (int64_t)start;
	return value;
}

static struct value evaluate(const struct walk *walk, size_t i,
			     const struct registers *registers)
{
	const struct point *point = &walk->points[i];
	const struct sum *sum = &walk->ops[i].sum;
	struct value value = { .offset = sum->constant };

	if (point->slot && point->slot->form == LOCAL_OBJECT) {
		offset_in(point->slot, point, sum, &value.offset);
		value.type = point->slot->type;
	} else if (sum->base != REGISTER_NONE) {
		value = value_add(value, registers->in[sum->base]);
	} else if (sum->is_address) {
		value = constant_of(walk, sum->constant);
	}
	if (sum->index == REGISTER_NONE)
		return value;
	return value_add(value,
			 value_scale(registers->in[sum->index], sum->scale));
}

static struct value pointer_to(const struct type *type)
{
	return type ? (struct value){ .type = type } : ANY_VALUE;
}

/* What the type of the memory at the sum says of its content. */
static struct value declared(struct walk *walk, size_t i,
			     const struct registers *registers)
{
	const struct local *slot = walk->points[i].slot;
	struct member_path path;
	struct value address;

	if (slot && slot->form == LOCAL_REFERENCE)
		return walk->ops[i].sum.index == REGISTER_NONE ?
			       pointer_to(slot->type) :
			       ANY_VALUE;
	address = evaluate(walk, i, registers);
	if (!value_find_member(address, sizeof(uint64_t), &walk->indexed,
			       &path) ||
	    path.offset || path.last != path.at[path.depth])
		return ANY_VALUE;
	return pointer_to(
		types_target(walk->members->types, address.type, path.last));
}

static struct value load(struct walk *walk, size_t i,
			 const struct registers *registers)
{
	struct value value = declared(walk, i, registers);
	uint8_t spill = walk->points[i].spill;

	return value.type || !spill ? value : registers->in[spill];
}

/* The variable that takes an allocation's result gives it a type. */
static void store(struct walk *walk, size_t i, struct registers *registers)
{
	struct value value = declared(walk, i, registers);
	uint8_t from = walk->ops[i].result;

	if (value.type && !registers->in[from].type &&
	    registers->in[from].step == 1)
		learn(walk, registers, from, value);
	if (walk->points[i].spill)
		registers->in[walk->points[i].spill] = registers->in[from];
}

static struct value returned_by(const struct walk *walk, uint64_t callee)
{
	struct types *types = walk->members->types;
	Dwarf_Die *die = debuginfo_function(walk->members->debuginfo, callee);

	return pointer_to(die ? types_pointee(types, types_of(types, die)) :
				NULL);
}

static struct value result_of(struct walk *walk, size_t i,
			      const struct registers *registers)
{
	const struct op *op = &walk->ops[i];
	struct value value;

	switch (op->effect) {
	case EFFECT_LOAD:
		return load(walk, i, registers);
	case EFFECT_ADD_LOAD:
		return value_add(registers->in[op->result],
				 load(walk, i, registers));
	case EFFECT_CHOOSE:
		value = evaluate(walk, i, registers);
		value_join(&value, registers->in[op->result]);
		return value;
	case EFFECT_CALL:
		return returned_by(walk, op->target);
	default:
		return evaluate(walk, i, registers);
	}
}

static void reach(const struct walk *walk, struct point *point,
		  const struct registers *registers)
{
	if (!point->is_reached) {
		copy_registers(walk, &point->registers, registers);
		point->is_reached = point->is_stale = true;
		return;
	}
	for (unsigned int reg = 0; reg < walk->nr_places; reg++) {
		struct value *value = &point->registers.in[reg];

		if (!values_equal(*value, registers->in[reg]))
			point->is_stale |=
				value_join(value, registers->in[reg]);
	}
}

/* Returns the instruction to look at next. */
static size_t execute(struct walk *walk, size_t i)
{
	const struct op *op = &walk->ops[i];
	struct value result = ANY_VALUE;
	struct registers registers;
	size_t target;

	walk->points[i].is_stale = false;
	registers_at(walk, i, &registers);
	if (op->effect >= EFFECT_SUM)
		result = result_of(walk, i, &registers);
	for (uint32_t left = walk->points[i].written; left; left &= left - 1)
		registers.in[__builtin_ctz(left)] = ANY_VALUE;
	if (op->effect == EFFECT_STORE)
		store(walk, i, &registers);
	if (op->effect >= EFFECT_SUM && (!result.type || !op->is_narrow))
		registers.in[op->result] = result;
	if (op->runs_on)
		reach(walk, &walk->points[i + 1], &registers);
	if (!op->target || op->effect == EFFECT_CALL)
		return i + 1;
	target = first_op_from(walk, op->target);
	if (target == walk->count || walk->ops[target].pc != op->target)
		return i + 1;
	reach(walk, &walk->points[target], &registers);
	return target <= i && walk->points[target].is_stale ? target : i + 1;
}

/* Nothing is known at the entry, a switch's case or a landing pad. */
static void follow_paths(struct walk *walk, size_t entry)
{
	struct registers unknown;

	for (unsigned int reg = 0; reg < NR_PLACES; reg++)
		unknown.in[reg] = ANY_VALUE;
	for (size_t n = 0; n < walk->count; n++) {
		size_t i = (entry + n) % walk->count;

		if (walk->points[i].is_reached ||
		    walk->ops[i].effect == EFFECT_NOP)
			continue;
		reach(walk, &walk->points[i], &unknown);
		while (i < walk->count)
			i = walk->points[i].is_stale ? execute(walk, i) : i + 1;
	}
}

static void name_access(struct walk *walk, size_t i)
{
	const struct op *op = &walk->ops[i];
	struct registers registers;
	struct member_path path;
	struct value address;

	registers_at(walk, i, &registers);
	address = evaluate(walk, i, &registers);
	if (!value_find_member(address, op->size, &walk->indexed, &path) ||
	    !path.depth)
		return;
	for (enum mst_kind kind = MST_LOAD; kind <= MST_STORE; kind++) {
		uint64_t key = member_key(op->pc, kind);

		if (op->kinds & 1u << kind &&
		    !map_get(&walk->members->names, key))
			map_put(&walk->members->names, key,
				(uintptr_t)layout_name(address.type->fields,
						       &path));
	}
}

void x86_members_follow(struct members *members, Dwarf_Die *function)
{
	struct walk walk = { .members = members };
	Dwarf_Addr base, entry = 0, end;
	struct local *locals;
	size_t nr_locals;

	walk.count = x86_code_read(members->binary, function, &walk.ops);
	if (!walk.count || walk.count > OPS_MAX) {
		free(walk.ops);
		return;
	}
	walk.points = xcalloc(walk.count + 1, sizeof(*walk.points));
	nr_locals = locals_read(function, members->types, &locals);
	place_locals(&walk, locals, nr_locals);
	place_spills(&walk);
	dwarf_ranges(function, 0, &base, &entry, &end);
	follow_paths(&walk, first_op_from(&walk, entry));
	for (size_t i = 0; i < walk.count; i++)
		if (walk.ops[i].size && walk.points[i].is_reached)
			name_access(&walk, i);
	map_clear(&walk.indexed);
	free(locals);
	free(walk.points);
	free(walk.ops);
}
