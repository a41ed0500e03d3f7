// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/functions.h"
#include "symbol/golang.h"
#include "symbol/plt.h"
#include "symbol/unwind.h"
#include "util/alloc.h"
#include "util/map.h"

/* Symbols and labels are spans whose item is an index in the symbol table. */
struct functions {
	const struct binary *binary;
	const char *module;

	Elf *table_elf;
	Elf_Data *table;
	size_t strings;
	struct spans symbols;
	struct spans data;
	struct spans
		labels; /* symbols without a size, up to the section's end */

	/* Of a stripped Go program. */
	struct spans go;
	const char *go_names;

	/* Read only when an address has no symbol. */
	bool has_unnamed;
	struct spans unwind;
	struct spans stubs;
	struct plt_stub *plt;

	struct map names; /* a function's start to its name */
};

static const char *read_symbol(const struct functions *functions, size_t index,
			       GElf_Sym *symbol)
{
	const char *name = NULL;

	*symbol = (GElf_Sym){ 0 };
	if (gelf_getsym(functions->table, index, symbol))
		name = elf_strptr(functions->table_elf, functions->strings,
				  symbol->st_name);
	return name ? name : "";
}

static void add_symbol(struct functions *functions, const GElf_Sym *symbol,
		       size_t index, bool table_is_whole)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	uint64_t start = symbol->st_value;
	GElf_Shdr section;

	if (!symbol->st_name ||
	    !gelf_getshdr(elf_getscn(functions->table_elf, symbol->st_shndx),
			  &section))
		return;
	if (type == STT_OBJECT && symbol->st_size &&
	    section.sh_flags & SHF_ALLOC)
		spans_add(&functions->data, start, start + symbol->st_size,
			  index);
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	if (symbol->st_size)
		spans_add(&functions->symbols, start, start + symbol->st_size,
			  index);
	else /* In a stripped file, what follows may be any function. */
		spans_add(&functions->labels, start,
			  table_is_whole ? section.sh_addr + section.sh_size :
					   start + 1,
			  index);
}

static bool read_table(struct functions *functions, const struct binary *binary,
		       GElf_Word type)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	while (binary &&
	       (section = binary_next_section(binary, section, &header)))
		if (header.sh_type == type)
			break;
	if (!section)
		return false;
	functions->table_elf = binary->elf;
	functions->table = elf_getdata(section, NULL);
	functions->strings = header.sh_link;
	for (int i = 0; gelf_getsym(functions->table, i, &symbol); i++)
		add_symbol(functions, &symbol, i, type == SHT_SYMTAB);
	spans_sort(&functions->symbols);
	spans_sort(&functions->data);
	spans_sort(&functions->labels);
	return true;
}

struct functions *functions_open(const struct binary *binary,
				 const struct binary *debug, const char *module)
{
	struct functions *functions = xcalloc(1, sizeof(*functions));

	functions->binary = binary;
	functions->module = module;
	if (!read_table(functions, debug, SHT_SYMTAB) &&
	    !read_table(functions, binary, SHT_SYMTAB)) {
		read_table(functions, binary, SHT_DYNSYM);
		if (binary)
			functions->go_names =
				golang_read(binary, &functions->go);
	}
	return functions;
}

void functions_close(struct functions *functions)
{
	if (!functions)
		return;
	map_free_values(&functions->names);
	spans_free(&functions->symbols);
	spans_free(&functions->data);
	spans_free(&functions->labels);
	spans_free(&functions->go);
	spans_free(&functions->unwind);
	spans_free(&functions->stubs);
	free(functions->plt);
	free(functions);
}

static void read_unnamed(struct functions *functions)
{
	size_t count;

	if (functions->has_unnamed)
		return;
	functions->has_unnamed = true;
	unwind_read(functions->binary, &functions->unwind);
	count = plt_read(functions->binary, &functions->plt);
	for (size_t i = 0; i < count; i++)
		spans_add(&functions->stubs, functions->plt[i].start,
			  functions->plt[i].end, i);
	spans_sort(&functions->stubs);
}

/* Lower is better: malloc before __libc_malloc, free before cfree@GLIBC. */
static size_t alias_rank(const char *name, const GElf_Sym *symbol)
{
	return (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) * 10000 +
	       strspn(name, "_") * 1000 + strcspn(name, "@");
}

/* The best known of the symbols that start with @last and cover @address. */
static const char *best_alias(const struct functions *functions,
			      const struct spans *spans,
			      const struct span *last, uint64_t address)
{
	size_t best_rank = SIZE_MAX;
	const char *best = "";

	for (size_t i = last - spans->all + 1;
	     i-- && spans->all[i].start == last->start;) {
		GElf_Sym symbol;
		const char *name =
			read_symbol(functions, spans->all[i].item, &symbol);
		size_t rank = alias_rank(name, &symbol);

		if (address < spans->all[i].end && rank < best_rank) {
			best_rank = rank;
			best = name;
		}
	}
	return best;
}

bool functions_datum(const struct functions *functions, uint64_t address,
		     struct datum *datum)
{
	const struct spans *data = &functions->data;
	const struct span *span = spans_find(data, address);

	if (span)
		*datum = (struct datum){ span->start, span->end,
					 best_alias(functions, data, span,
						    address) };
	else
		*datum =
			(struct datum){ spans_last_end(data, address),
					spans_next_start(data, address), NULL };
	return span;
}

/* A label lasts until anything else begins, or to its unwind entry's end. */
static uint64_t label_end(const struct functions *functions,
			  const struct span *label)
{
	const struct spans *others[] = { &functions->labels,
					 &functions->symbols,
					 &functions->unwind };
	const struct span *frame = spans_find(&functions->unwind, label->start);
	uint64_t end = label->end;

	if (frame && frame->start == label->start)
		return frame->end;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		uint64_t next = spans_next_start(others[i], label->start);

		end = next < end ? next : end;
	}
	return end;
}

static char *name_stub(struct functions *functions, const struct plt_stub *stub)
{
	const struct span *resolver =
		stub->resolver ?
			spans_find(&functions->symbols, stub->resolver) :
			NULL;
	const char *callee = resolver ?
				     best_alias(functions, &functions->symbols,
						resolver, stub->resolver) :
				     stub->callee;
	char *plain =
		callee ? name_readable(callee) : xstrdup(functions->module);
	size_t size = strlen(plain) + sizeof("@plt");
	char *name = xcalloc(size, 1);

	snprintf(name, size, "%s@plt", plain);
	free(plain);
	return name;
}

static char *make_name(struct functions *functions,
		       const struct function *function, bool fortran)
{
	const struct span *stub =
		spans_find(&functions->stubs, function->start);
	char text[NAME_MAX + 32];
	char *name;

	if (function->symbol) {
		name = name_readable(function->symbol);
		if (fortran)
			name_trim_fortran(name);
		return name;
	}
	if (stub)
		return name_stub(functions, &functions->plt[stub->item]);
	snprintf(text, sizeof(text), "%s+0x%" PRIx64, functions->module,
		 function->start);
	return xstrdup(text);
}

bool functions_locate(struct functions *functions, uint64_t address,
		      struct function *function)
{
	const struct span *span = spans_find(&functions->symbols, address);
	const struct span *frame, *label;

	if (span) {
		*function = (struct function){ span->start, span->end,
					       best_alias(functions,
							  &functions->symbols,
							  span, address),
					       NULL };
		return true;
	}
	span = spans_find(&functions->go, address);
	if (span) {
		*function = (struct function){ span->start, span->end,
					       functions->go_names + span->item,
					       NULL };
		return true;
	}
	read_unnamed(functions);
	span = spans_find(&functions->stubs, address);
	frame = spans_find(&functions->unwind, address);
	label = spans_find(&functions->labels, frame ? frame->start : address);
	if (!span && label && address < label_end(functions, label)) {
		*function = (struct function){ label->start,
					       label_end(functions, label),
					       best_alias(functions,
							  &functions->labels,
							  label, label->start),
					       NULL };
		return true;
	}
	span = span ? span : frame;
	if (span)
		*function =
			(struct function){ span->start, span->end, NULL, NULL };
	return span;
}

bool functions_at(struct functions *functions, uint64_t address, bool fortran,
		  struct function *function)
{
	if (!functions_locate(functions, address, function))
		return false;
	function->name = (char *)map_get(&functions->names, function->start);
	if (!function->name) {
		function->name = make_name(functions, function, fortran);
		map_put(&functions->names, function->start,
			(uintptr_t)function->name);
	}
	return true;
}

/* glibc's memcpy only picks one of its __memcpy_SUFFIX versions to run. */
static bool is_version_of(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(symbol, "__", 2) &&
	       !strncmp(symbol + 2, name, length) && symbol[2 + length] == '_';
}

static void search_symbols(struct functions *functions,
			   const struct name_query *query, code_found *found,
			   void *context)
{
	const struct spans *symbols = &functions->symbols;
	bool is_indirect = false;
	GElf_Sym symbol;

	for (size_t i = 0; i < symbols->count; i++) {
		const struct span *span = &symbols->all[i];
		const char *name = read_symbol(functions, span->item, &symbol);

		if (!name_matches(query, name))
			continue;
		found(context, span->start, span->end, !name_is_cold(name));
		is_indirect |= GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
	}
	for (size_t i = 0; is_indirect && i < symbols->count; i++) {
		const struct span *span = &symbols->all[i];

		if (is_version_of(read_symbol(functions, span->item, &symbol),
				  query->given))
			found(context, span->start, span->end, true);
	}
}

static void search_labels(struct functions *functions,
			  const struct name_query *query, code_found *found,
			  void *context)
{
	for (size_t i = 0; i < functions->labels.count; i++) {
		const struct span *label = &functions->labels.all[i];
		GElf_Sym symbol;

		if (!name_matches(query,
				  read_symbol(functions, label->item, &symbol)))
			continue;
		read_unnamed(functions);
		found(context, label->start, label_end(functions, label), true);
	}
}

static void search_go(const struct functions *functions,
		      const struct name_query *query, code_found *found,
		      void *context)
{
	for (size_t i = 0; i < functions->go.count; i++) {
		const struct span *span = &functions->go.all[i];

		if (name_matches(query, functions->go_names + span->item))
			found(context, span->start, span->end, true);
	}
}

/* The names that make_name() gives to stripped functions. */
static void search_by_address(struct functions *functions, const char *name,
			      code_found *found, void *context)
{
	size_t length = strlen(functions->module);
	struct function function;
	uint64_t address;
	char *end;

	if (strncmp(name, functions->module, length) != 0 ||
	    strncmp(name + length, "+0x", 3) != 0)
		return;
	address = strtoull(name + length + 1, &end, 16);
	if (!*end && functions_locate(functions, address, &function))
		found(context, function.start, function.end, true);
}

void functions_search(struct functions *functions,
		      const struct name_query *query, code_found *found,
		      void *context)
{
	search_symbols(functions, query, found, context);
	search_labels(functions, query, found, context);
	search_go(functions, query, found, context);
	search_by_address(functions, query->given, found, context);
}
