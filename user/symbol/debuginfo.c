// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/debuginfo.h"
#include "symbol/die.h"
#include "symbol/inflate.h"
#include "symbol/spans.h"
#include "util/alloc.h"
#include "util/map.h"

#define NO_SCOPE UINT32_MAX

/* A function that has code, or an inlined copy of one. */
struct scope {
	Dwarf_Die die;
	uint32_t caller; /* the scope that it was inlined into, or NO_SCOPE */
	bool is_described;
	const char *name;
	const char *call_file;
	uint32_t call_line;
};

struct unit {
	Dwarf_Die die;
	bool is_read;
	bool is_fortran;
	const char *folder;
	struct scope *scopes;
	size_t nr_scopes;
	size_t capacity;
	struct spans code; /* of the scopes */
};

struct debuginfo {
	struct binary *binary;
	Dwarf *dwarf;
	struct inflated *inflated;
	struct unit *units;
	size_t nr_units;
	bool is_split; /* some of it lies in other files */
	struct spans code; /* of the units */
	/* From libdw's strings, by their address, to our forms of them. */
	struct map names;
	struct map paths;
};

static bool add_ranges(struct spans *spans, Dwarf_Die *die, uint32_t item)
{
	size_t before = spans->count;
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	/* Linkers move the code that they discard to address 0. */
	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0)
		if (start && start < end)
			spans_add(spans, start, end, item);
	return spans->count > before;
}

/* Not from .debug_aranges, which clang leaves out. */
static void list_units(struct debuginfo *info)
{
	size_t capacity = 0;
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (!dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, &die,
				NULL)) {
		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    !add_ranges(&info->code, &die, info->nr_units))
			continue;
		info->is_split |= type == DW_UT_skeleton;
		info->units = xgrow(info->units, &capacity, info->nr_units + 1,
				    sizeof(*info->units));
		info->units[info->nr_units++] = (struct unit){ .die = die };
	}
	spans_sort(&info->code);
}

struct debuginfo *debuginfo_open(struct binary *binary)
{
	struct debuginfo *info = xcalloc(1, sizeof(*info));
	GElf_Shdr header;

	info->binary = binary;
	info->is_split = binary_section(binary, ".gnu_debugaltlink", &header);
	info->inflated = inflate_debug_sections(binary);
	info->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	if (!info->dwarf) {
		debuginfo_close(info);
		return NULL;
	}
	list_units(info);
	return info;
}

void debuginfo_close(struct debuginfo *info)
{
	if (!info)
		return;
	for (size_t i = 0; i < info->nr_units; i++) {
		free(info->units[i].scopes);
		spans_free(&info->units[i].code);
	}
	free(info->units);
	spans_free(&info->code);
	map_free_values(&info->names);
	map_free_values(&info->paths);
	dwarf_end(info->dwarf);
	inflated_free(info->inflated);
	free(info);
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *linkage_name(Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_linkage_name);

	return name ? name : text_of(die, DW_AT_MIPS_linkage_name);
}

static uint32_t add_scope(struct unit *unit, Dwarf_Die *die, uint32_t caller)
{
	if (!add_ranges(&unit->code, die, unit->nr_scopes))
		return NO_SCOPE;
	unit->scopes = xgrow(unit->scopes, &unit->capacity, unit->nr_scopes + 1,
			     sizeof(*unit->scopes));
	unit->scopes[unit->nr_scopes] =
		(struct scope){ .die = *die, .caller = caller };
	return unit->nr_scopes++;
}

/* Code also hides in functions and their classes: OpenMP regions, lambdas. */
static void read_scopes(struct unit *unit, Dwarf_Die *parent, uint32_t scope,
			unsigned int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		uint32_t inner = scope;

		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				continue;
			inner = add_scope(unit, &die, NO_SCOPE);
			break;
		case DW_TAG_inlined_subroutine:
			if (scope == NO_SCOPE)
				continue;
			inner = add_scope(unit, &die, scope);
			if (inner == NO_SCOPE)
				inner = scope;
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_structure_type:
		case DW_TAG_class_type:
		case DW_TAG_union_type:
			break;
		default:
			continue;
		}
		read_scopes(unit, &die, inner, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static bool is_fortran(int language)
{
	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

static void read_unit(struct unit *unit)
{
	Dwarf_Die root;

	if (unit->is_read)
		return;
	unit->is_read = true;
	/* With -gsplit-dwarf the scopes are in a file of their own. */
	if (dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &root, NULL, NULL,
			  NULL) ||
	    !root.addr)
		root = unit->die;
	unit->is_fortran = is_fortran(dwarf_srclang(&root));
	unit->folder = text_of(&unit->die, DW_AT_comp_dir);
	read_scopes(unit, &root, NO_SCOPE, 0);
	spans_sort(&unit->code);
}

static const char *full_path(struct debuginfo *info, const struct unit *unit,
			     const char *path)
{
	char joined[2 * PATH_MAX];
	char *known;

	if (!path || *path == '/' || !unit->folder || *unit->folder != '/')
		return path;
	known = (char *)map_get(&info->paths, (uintptr_t)path);
	if (known)
		return known;
	snprintf(joined, sizeof(joined), "%s/%s", unit->folder,
		 strncmp(path, "./", 2) != 0 ? path : path + 2);
	known = xstrdup(joined);
	map_put(&info->paths, (uintptr_t)path, (uintptr_t)known);
	return known;
}

static const char *scope_name(struct debuginfo *info, const struct unit *unit,
			      Dwarf_Die *die)
{
	const char *symbol = linkage_name(die);
	char *name;

	/* In C a linkage name is only an alias, such as __GI_strlen. */
	if (!symbol || (!unit->is_fortran && strncmp(symbol, "_Z", 2) != 0 &&
			strncmp(symbol, "_R", 2) != 0))
		symbol = text_of(die, DW_AT_name);
	if (!symbol)
		return NULL;
	name = (char *)map_get(&info->names, (uintptr_t)symbol);
	if (name)
		return name;
	name = name_readable(symbol);
	if (unit->is_fortran)
		name_trim_fortran(name);
	map_put(&info->names, (uintptr_t)symbol, (uintptr_t)name);
	return name;
}

static void describe_scope(struct debuginfo *info, struct unit *unit,
			   struct scope *scope)
{
	Dwarf_Files *files;
	Dwarf_Word value;

	if (scope->is_described)
		return;
	scope->is_described = true;
	scope->name = scope_name(info, unit, &scope->die);
	if (die_number(&scope->die, DW_AT_call_line, &value))
		scope->call_line = value;
	if (die_number(&scope->die, DW_AT_call_file, &value) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		scope->call_file = full_path(
			info, unit, dwarf_filesrc(files, value, NULL, NULL));
}

static struct mst_frame line_at(struct debuginfo *info, struct unit *unit,
				uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	struct mst_frame frame = { 0 };
	int number;

	if (line && !dwarf_lineno(line, &number)) {
		frame.file =
			full_path(info, unit, dwarf_linesrc(line, NULL, NULL));
		frame.line = number;
	}
	return frame;
}

size_t debuginfo_resolve(struct debuginfo *info, uint64_t address,
			 struct mst_frame frames[SYMBOL_MAX_FRAMES],
			 bool *fortran)
{
	const struct span *span = spans_find(&info->code, address);
	struct unit *unit;
	size_t last = 0;

	if (!span)
		return 0;
	unit = &info->units[span->item];
	read_unit(unit);
	*fortran = unit->is_fortran;
	frames[0] = line_at(info, unit, address);
	span = spans_find(&unit->code, address);
	for (uint32_t at = span ? span->item : NO_SCOPE; at != NO_SCOPE;) {
		struct scope *scope = &unit->scopes[at];

		describe_scope(info, unit, scope);
		frames[last].function = scope->name;
		at = scope->caller;
		if (at == NO_SCOPE)
			break;
		/* A chain that is too long loses its middle. */
		last += last < SYMBOL_MAX_FRAMES - 1;
		frames[last] = (struct mst_frame){ NULL, scope->call_file,
						   scope->call_line };
	}
	return last + 1;
}

uint32_t debuginfo_column(struct debuginfo *info, uint64_t address,
			  size_t frame)
{
	const struct span *span = spans_find(&info->code, address);
	struct unit *unit;
	Dwarf_Word value;
	uint32_t at;
	int column;

	if (!span)
		return 0;
	unit = &info->units[span->item];
	read_unit(unit);
	if (!frame)
		return dwarf_linecol(dwarf_getsrc_die(&unit->die, address),
				     &column) ?
			       0 :
			       column;
	span = spans_find(&unit->code, address);
	for (at = span ? span->item : NO_SCOPE; --frame && at != NO_SCOPE;)
		at = unit->scopes[at].caller;
	if (at == NO_SCOPE ||
	    !die_number(&unit->scopes[at].die, DW_AT_call_column, &value))
		return 0;
	return value;
}

Dwarf *debuginfo_dwarf(const struct debuginfo *info)
{
	return info->dwarf;
}

Dwarf_Die *debuginfo_function(struct debuginfo *info, uint64_t address)
{
	const struct span *span = spans_find(&info->code, address);
	struct scope *scope;
	struct unit *unit;

	if (!span)
		return NULL;
	unit = &info->units[span->item];
	read_unit(unit);
	span = spans_find(&unit->code, address);
	if (!span)
		return NULL;
	scope = &unit->scopes[span->item];
	while (scope->caller != NO_SCOPE)
		scope = &unit->scopes[scope->caller];
	return &scope->die;
}

static bool section_holds(const struct binary *binary, const char *name,
			  const char *word)
{
	GElf_Shdr header;
	Elf_Data *data =
		elf_getdata(binary_section(binary, name, &header), NULL);

	return !data || !data->d_buf ||
	       memmem(data->d_buf, data->d_size, word, strlen(word));
}

/* Spares most libraries a walk through all of their units. */
static bool may_mention(const struct debuginfo *info, const char *stem)
{
	char *lower = xstrdup(stem); /* as Fortran's names are stored */
	bool found = info->is_split;

	for (char *letter = lower; *letter; letter++)
		*letter = tolower((unsigned char)*letter);
	found = found || section_holds(info->binary, ".debug_str", stem) ||
		section_holds(info->binary, ".debug_info", stem);
	if (!found && strcmp(lower, stem) != 0)
		found = may_mention(info, lower);
	free(lower);
	return found;
}

static bool scope_matches(struct scope *scope, const struct name_query *query)
{
	const char *symbol = linkage_name(&scope->die);
	const char *name = text_of(&scope->die, DW_AT_name);

	return (symbol && name_matches(query, symbol)) ||
	       (name && name_matches(query, name));
}

void debuginfo_search(struct debuginfo *info, const struct name_query *query,
		      code_found *found, void *context)
{
	if (!may_mention(info, query->stem))
		return;
	for (size_t i = 0; i < info->nr_units; i++) {
		struct unit *unit = &info->units[i];

		read_unit(unit);
		for (size_t j = 0; j < unit->code.count; j++) {
			const struct span *span = &unit->code.all[j];
			struct scope *scope = &unit->scopes[span->item];

			if (scope_matches(scope, query))
				found(context, span->start, span->end,
				      scope->caller == NO_SCOPE);
		}
	}
}
