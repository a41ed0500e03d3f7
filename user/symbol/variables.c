// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/spans.h"
#include "symbol/variables.h"
#include "util/alloc.h"

#define MAX_NESTING 64

struct variable {
	char *name;
	char *declared;
	const struct type *type;
};

struct unit {
	Dwarf_Die die;
	bool is_indexed;
};

struct variables {
	const struct functions *functions;
	Dwarf *dwarf;
	struct types *types;
	struct map described; /* by start */

	bool is_surveyed;
	struct unit *units;
	size_t unit_capacity;
	struct spans mentions; /* of addresses, by the units that have them */
	struct map die_numbers; /* from an address to 1 + an index */
	Dwarf_Die *dies;
	size_t capacity;
};

struct variables *variables_open(const struct functions *functions,
				 Dwarf *dwarf, struct types *types)
{
	struct variables *variables = xcalloc(1, sizeof(*variables));

	variables->functions = functions;
	variables->dwarf = dwarf;
	variables->types = types;
	return variables;
}

void variables_close(struct variables *variables)
{
	if (!variables)
		return;
	for (size_t i = 0; i < variables->described.capacity; i++) {
		struct variable *variable =
			(void *)variables->described.entries[i].value;

		if (!variable)
			continue;
		free(variable->name);
		free(variable->declared);
		free(variable);
	}
	map_clear(&variables->described);
	map_clear(&variables->die_numbers);
	spans_free(&variables->mentions);
	free(variables->units);
	free(variables->dies);
	free(variables);
}

/* 0 if it has no fixed address. */
static uint64_t address_of(Dwarf_Die *die)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Addr address;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) || count != 1)
		return 0;
	if (ops->atom == DW_OP_addr)
		return ops->number;
	if ((ops->atom != DW_OP_addrx && ops->atom != DW_OP_GNU_addr_index) ||
	    dwarf_getlocation_attr(&location, ops, &indexed) ||
	    dwarf_formaddr(&indexed, &address))
		return 0;
	return address;
}

static void index_variable(struct variables *variables, Dwarf_Die *die)
{
	size_t count = variables->die_numbers.count;
	uint64_t address = address_of(die);

	if (!address || map_get(&variables->die_numbers, address))
		return;
	variables->dies = xgrow(variables->dies, &variables->capacity,
				count + 1, sizeof(*die));
	variables->dies[count] = *die;
	map_put(&variables->die_numbers, address, count + 1);
}

static void index_scope(struct variables *variables, Dwarf_Die *scope,
			unsigned int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(scope, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable)
			index_variable(variables, &die);
		else if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
			 tag == DW_TAG_subprogram ||
			 tag == DW_TAG_lexical_block)
			index_scope(variables, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static void index_unit(struct variables *variables, struct unit *unit)
{
	if (!unit->is_indexed)
		index_scope(variables, &unit->die, 0);
	unit->is_indexed = true;
}

/* Looks for a variable's location in the bytes, which is far quicker. */
static void find_mentions(struct variables *variables, uint32_t unit,
			  const uint8_t *end)
{
	static const uint8_t head[] = { 1 + sizeof(uint64_t), DW_OP_addr };
	const uint8_t *at = variables->units[unit].die.addr;
	uint64_t address;

	for (; at < end && (at = memchr(at, head[0], end - at)) &&
	       (size_t)(end - at) >= sizeof(head) + sizeof(address);
	     at++) {
		if (at[1] != head[1])
			continue;
		memcpy(&address, at + sizeof(head), sizeof(address));
		spans_add(&variables->mentions, address, address + 1, unit);
	}
}

/* Units that keep their addresses elsewhere have to be read at once. */
static void survey(struct variables *variables)
{
	Dwarf_Die die, split;
	Dwarf_CU *cu = NULL;
	uint32_t count = 0;
	uint8_t type;

	variables->is_surveyed = true;
	while (!dwarf_get_units(variables->dwarf, cu, &cu, NULL, &type, &die,
				&split)) {
		if (type == DW_UT_skeleton && split.addr)
			index_scope(variables, &split, 0);
		if (type != DW_UT_compile)
			continue;
		variables->units =
			xgrow(variables->units, &variables->unit_capacity,
			      count + 1, sizeof(*variables->units));
		variables->units[count] = (struct unit){ .die = die };
		if (dwarf_hasattr(&die, DW_AT_addr_base))
			index_unit(variables, &variables->units[count]);
		if (count)
			find_mentions(variables, count - 1, die.addr);
		count++;
	}
	/* No next unit shows where the last one ends. */
	if (count)
		index_unit(variables, &variables->units[count - 1]);
	spans_sort(&variables->mentions);
}

static Dwarf_Die *find_die(struct variables *variables, uint64_t address)
{
	const struct spans *mentions = &variables->mentions;
	const struct span *last;
	uint64_t number;

	if (variables->dwarf && !variables->is_surveyed)
		survey(variables);
	last = spans_find(mentions, address);
	for (size_t i = last ? last - mentions->all + 1 : 0;
	     i-- && mentions->all[i].start == address &&
	     !map_get(&variables->die_numbers, address);)
		index_unit(variables, &variables->units[mentions->all[i].item]);
	number = map_get(&variables->die_numbers, address);
	return number ? &variables->dies[number - 1] : NULL;
}

/*
 * Not dwarf_decl_file(): in elfutils 0.188 it aborts on a split unit, and takes
 * file 0, which DWARF 5 gave a meaning, for none.
 */
static const char *declaring_file(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (!dwarf_attr_integrate(die, DW_AT_decl_file, &attribute) ||
	    dwarf_formudata(&attribute, &index) ||
	    dwarf_cu_info(attribute.cu, &version, NULL, &unit, NULL, NULL, NULL,
			  NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

static char *declaration_of(Dwarf_Die *die)
{
	const char *file = declaring_file(die);
	int line;

	if (!file || dwarf_decl_line(die, &line))
		return NULL;
	return xasprintf("%s:%d", basename(file), line);
}

static const struct variable *describe(struct variables *variables,
				       const struct datum *datum)
{
	struct variable *variable =
		(void *)map_get(&variables->described, datum->start);
	Dwarf_Die *die;

	if (variable)
		return variable;
	variable = xcalloc(1, sizeof(*variable));
	map_put(&variables->described, datum->start, (uintptr_t)variable);
	variable->name = name_readable(datum->symbol);
	die = find_die(variables, datum->start);
	if (!die)
		return variable;
	variable->declared = declaration_of(die);
	variable->type = types_of(variables->types, die);
	return variable;
}

bool variables_find(struct variables *variables, uint64_t address,
		    struct mst_allocation *found)
{
	const struct variable *variable;
	struct datum datum;
	bool exists = functions_datum(variables->functions, address, &datum);

	found->start = datum.start;
	found->bytes = datum.end - datum.start;
	if (!exists)
		return false;
	variable = describe(variables, &datum);
	found->name = variable->name;
	found->declared = variable->declared;
	if (variable->type && variable->type->nr_fields > 1) {
		found->nr_fields = variable->type->nr_fields;
		found->fields = variable->type->fields;
	}
	return true;
}

const struct type *variables_type(struct variables *variables, uint64_t address,
				  uint64_t *start)
{
	struct datum datum;

	if (!functions_datum(variables->functions, address, &datum))
		return NULL;
	*start = datum.start;
	return describe(variables, &datum)->type;
}
