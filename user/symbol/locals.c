// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <sys/param.h>

#include "symbol/die.h"
#include "symbol/locals.h"
#include "util/alloc.h"
#include "util/layout.h"

#define NO_REGISTER 0xfe

struct reading {
	struct types *types;
	uint8_t frame_base;
	struct local *locals;
	size_t count;
	size_t capacity;
};

static uint8_t frame_base_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) || count != 1)
		return NO_REGISTER;
	if (ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31)
		return ops->atom - DW_OP_reg0;
	return ops->atom == DW_OP_call_frame_cfa ? REGISTER_CFA : NO_REGISTER;
}

/* Takes only the simple locations. */
static bool parse_place(const struct reading *reading, const Dwarf_Op *ops,
			size_t count, struct local *local)
{
	bool is_value = count == 2 && ops[1].atom == DW_OP_stack_value;

	if (!count || count > 2)
		return false;
	if (ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31 && count == 1) {
		local->reg = ops->atom - DW_OP_reg0;
		is_value = true;
	} else if (ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31) {
		local->reg = ops->atom - DW_OP_breg0;
		local->offset = (int64_t)ops->number;
	} else if (ops->atom == DW_OP_fbreg && !is_value) {
		local->reg = reading->frame_base;
		local->offset = (int64_t)ops->number;
	} else {
		return false;
	}
	if (is_value) {
		local->form = LOCAL_POINTER;
		return true;
	}
	local->form = count == 1 ? LOCAL_OBJECT : LOCAL_REFERENCE;
	return count == 1 || ops[1].atom == DW_OP_deref;
}

/* Outside its scope, a variable's place may be another's. */
static void add_in_scope(struct reading *reading, const struct local *local,
			 Dwarf_Die *scope)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	while ((at = dwarf_ranges(scope, at, &base, &start, &end)) > 0) {
		struct local part = *local;

		part.start = MAX(start, local->start);
		part.end = MIN(end, local->end);
		if (part.start >= part.end)
			continue;
		reading->locals = xgrow(reading->locals, &reading->capacity,
					reading->count + 1, sizeof(part));
		reading->locals[reading->count++] = part;
	}
}

/* A structure that was taken apart may keep its pointers in registers. */
static void read_pieces(struct reading *reading, const Dwarf_Op *ops,
			size_t count, const struct local *whole,
			Dwarf_Die *scope)
{
	struct member_query query = { .size = sizeof(uint64_t) };

	for (size_t i = 0, first = 0; i < count; i++) {
		struct local local = { .start = whole->start,
				       .end = whole->end };
		struct member_path path;

		if (ops[i].atom == DW_OP_bit_piece)
			return;
		if (ops[i].atom != DW_OP_piece)
			continue;
		if (ops[i].number == query.size &&
		    layout_find(whole->type->fields, query, &path) &&
		    !path.offset && path.last == path.at[path.depth] &&
		    parse_place(reading, ops + first, i - first, &local) &&
		    local.form != LOCAL_REFERENCE) {
			local.type = types_target(reading->types, whole->type,
						  path.last);
			if (local.form == LOCAL_OBJECT)
				local.form = LOCAL_REFERENCE;
			if (local.type)
				add_in_scope(reading, &local, scope);
		}
		query.offset += ops[i].number;
		first = i + 1;
	}
}

static void read_variable(struct reading *reading, Dwarf_Die *die,
			  Dwarf_Die *scope)
{
	Dwarf_Addr base, start, end;
	Dwarf_Attribute location;
	const struct type *type;
	ptrdiff_t at = 0;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &location))
		return;
	type = types_of(reading->types, die);
	while (type && (at = dwarf_getlocations(&location, at, &base, &start,
						&end, &ops, &count)) > 0) {
		struct local local = { start, end, .type = type };

		if (!parse_place(reading, ops, count, &local)) {
			read_pieces(reading, ops, count, &local, scope);
			continue;
		}
		if (local.form == LOCAL_POINTER)
			local.type = types_pointee(reading->types, type);
		if (local.type)
			add_in_scope(reading, &local, scope);
	}
}

static void read_scope(struct reading *reading, Dwarf_Die *scope,
		       unsigned int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(scope, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			read_variable(reading, &die, scope);
		else if (tag == DW_TAG_lexical_block ||
			 tag == DW_TAG_inlined_subroutine)
			read_scope(reading, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

size_t locals_read(Dwarf_Die *function, struct types *types,
		   struct local **locals)
{
	struct reading reading = { .types = types,
				   .frame_base = frame_base_of(function) };

	read_scope(&reading, function, 0);
	*locals = reading.locals;
	return reading.count;
}
