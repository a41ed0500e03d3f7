// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/die.h"
#include "symbol/types.h"
#include "util/alloc.h"
#include "util/layout.h"

/* Past this many fields, only the type's own members are added. */
#define NESTED_FIELDS_MAX 2048
#define FIELDS_MAX 8192
#define ALIASES_MAX 64
#define POINTER_SIZE 8

struct builder {
	struct type *type;
	size_t capacity;
	size_t target_capacity;
	const char *name; /* of the first structure, or of its typedef */
};

static bool follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute),
				 target);
}

/* Takes off typedefs and qualifiers. False for void. */
static bool peel(Dwarf_Die *die, const char **alias)
{
	for (int i = 0; i < ALIASES_MAX; i++) {
		switch (dwarf_tag(die)) {
		case DW_TAG_typedef:
			*alias = dwarf_diename(die);
			break;
		case DW_TAG_const_type:
		case DW_TAG_volatile_type:
		case DW_TAG_restrict_type:
		case DW_TAG_atomic_type:
			break;
		default:
			follow(die, DW_AT_signature, die);
			return true;
		}
		if (!follow(die, DW_AT_type, die))
			break;
	}
	return false;
}

static uint64_t size_of(Dwarf_Die *die)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(die, &size) ? 0 : size;
}

static bool is_structure(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_structure_type ||
	       dwarf_tag(die) == DW_TAG_class_type;
}

/* A Fortran descriptor that starts with the address of its elements. */
static bool is_descriptor(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	return dwarf_attr(die, DW_AT_data_location, &attribute) &&
	       !dwarf_getlocation(&attribute, &ops, &count) && count == 2 &&
	       ops[0].atom == DW_OP_push_object_address &&
	       ops[1].atom == DW_OP_deref;
}

static bool is_pointer(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type || is_descriptor(die);
}

static bool is_plain_array(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_array_type &&
	       !dwarf_hasattr(die, DW_AT_data_location);
}

static uint32_t append(struct builder *builder, struct mst_field field)
{
	struct type *type = builder->type;
	uint32_t index = type->nr_fields++;

	type->fields = xgrow(type->fields, &builder->capacity, index + 1,
			     sizeof(*type->fields));
	type->targets = xgrow(type->targets, &builder->target_capacity,
			      index + 1, sizeof(*type->targets));
	type->fields[index] = field;
	type->targets[index] = (Dwarf_Die){ 0 };
	return index;
}

static void add_members(struct builder *builder, Dwarf_Die *structure,
			uint64_t base, unsigned int depth);

static void add_field(struct builder *builder, struct mst_field field,
		      Dwarf_Die die, unsigned int depth)
{
	struct type *type = builder->type;
	const char *alias = NULL;
	uint32_t index;

	if (!peel(&die, &alias))
		return;
	field.size = is_pointer(&die) ? POINTER_SIZE : size_of(&die);
	for (int i = 0; i < ALIASES_MAX && is_plain_array(&die); i++) {
		if (!follow(&die, DW_AT_type, &die) || !peel(&die, &alias))
			return;
		field.element_size = size_of(&die);
	}
	if (!field.size && !field.element_size)
		return;
	/* Before C99 an open array was declared with one element. */
	type->is_open = field.element_size && field.size <= field.element_size;
	index = append(builder, field);
	if (is_pointer(&die))
		follow(&die, DW_AT_type, &type->targets[index]);
	if (!is_structure(&die) || index >= NESTED_FIELDS_MAX)
		return;
	if (!index)
		builder->name = dwarf_diename(&die) ?: alias;
	add_members(builder, &die, 0, depth + 1);
	type->fields[index].nr_descendants = type->nr_fields - index - 1;
}

/* A bit field gets the bytes that it has bits in. */
static void add_bits(struct builder *builder, Dwarf_Die *member,
		     struct mst_field field, uint64_t bits)
{
	Dwarf_Word first, unit, above;

	if (!die_number(member, DW_AT_data_bit_offset, &first)) {
		/* The older form counts from the top of a little-endian word. */
		if (!die_number(member, DW_AT_byte_size, &unit) ||
		    !die_number(member, DW_AT_bit_offset, &above))
			return;
		first = unit * CHAR_BIT - above - bits;
	}
	field.offset += first / CHAR_BIT;
	field.size = (first % CHAR_BIT + bits + CHAR_BIT - 1) / CHAR_BIT;
	if (bits)
		append(builder, field);
}

static void add_member(struct builder *builder, Dwarf_Die *member,
		       uint64_t base, unsigned int depth)
{
	struct mst_field field = { .name = dwarf_diename(member) };
	const char *alias;
	Dwarf_Word bits;
	Dwarf_Die type;

	/* A static member has no place here, and a virtual base no fixed one. */
	if (dwarf_hasattr(member, DW_AT_declaration) ||
	    (dwarf_hasattr(member, DW_AT_data_member_location) &&
	     !die_number(member, DW_AT_data_member_location, &field.offset)) ||
	    !follow(member, DW_AT_type, &type) || !peel(&type, &alias))
		return;
	field.offset += base;
	if (die_number(member, DW_AT_bit_size, &bits))
		add_bits(builder, member, field, bits);
	else if (!field.name && is_structure(&type))
		add_members(builder, &type, field.offset, depth + 1);
	else
		add_field(builder, field, type, depth);
}

/* Those of base classes and anonymous structures count as its own. */
static void add_members(struct builder *builder, Dwarf_Die *structure,
			uint64_t base, unsigned int depth)
{
	Dwarf_Die die;

	if (depth > LAYOUT_DEPTH_MAX || dwarf_child(structure, &die))
		return;
	do {
		if (dwarf_tag(&die) == DW_TAG_member ||
		    dwarf_tag(&die) == DW_TAG_inheritance)
			add_member(builder, &die, base, depth);
	} while (builder->type->nr_fields < FIELDS_MAX &&
		 !dwarf_siblingof(&die, &die));
}

static struct type *build(Dwarf_Die *die)
{
	struct builder builder = { .type = xcalloc(1, sizeof(struct type)) };
	struct type *type = builder.type;

	add_field(&builder, (struct mst_field){ 0 }, *die, 0);
	if (builder.name) {
		type->name = xstrdup(builder.name);
		*strchrnul(type->name, '<') = '\0';
		type->fields[0].name = type->name;
	}
	return type;
}

static const struct type *types_get(struct types *types, Dwarf_Die *die)
{
	Dwarf_Die peeled = *die;
	const char *alias;
	struct type *type;

	if (!peel(&peeled, &alias))
		return NULL;
	type = (struct type *)map_get(&types->by_die, (uintptr_t)peeled.addr);
	if (!type) {
		type = build(die);
		map_put(&types->by_die, (uintptr_t)peeled.addr,
			(uintptr_t)type);
	}
	if (type->nr_fields > 1 || (type->nr_fields && type->targets[0].addr))
		return type;
	return NULL;
}

const struct type *types_of(struct types *types, Dwarf_Die *die)
{
	Dwarf_Die type;

	return follow(die, DW_AT_type, &type) ? types_get(types, &type) : NULL;
}

const struct type *types_target(struct types *types, const struct type *type,
				uint32_t index)
{
	Dwarf_Die *target = &type->targets[index];

	return target->addr ? types_get(types, target) : NULL;
}

const struct type *types_pointee(struct types *types, const struct type *type)
{
	if (!type || type->fields[0].element_size)
		return NULL;
	return types_target(types, type, 0);
}

void types_free(struct types *types)
{
	for (size_t i = 0; i < types->by_die.capacity; i++) {
		struct type *type =
			(struct type *)types->by_die.entries[i].value;

		if (!type)
			continue;
		free(type->fields);
		free(type->targets);
		free(type->name);
		free(type);
	}
	map_clear(&types->by_die);
}
