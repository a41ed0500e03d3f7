// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "record/burst/allocator.h"
#include "record/burst/shared.h"
#include "util/alloc.h"
#include "x86/access.h"

/*
 * An operator new that calls malloc needs no entry, but an allocator may bring
 * its own, which does not.
 */
static const struct allocator_function functions[] = {
	{ "malloc", CALL_NONE, CALL_ALLOCATE, RDI, NO_REG },
	{ "free", CALL_FREE, CALL_NONE, NO_REG, NO_REG },
	{ "calloc", CALL_NONE, CALL_ALLOCATE_ARRAY, RDI, RSI },
	{ "realloc", CALL_FREE, CALL_ALLOCATE, RSI, NO_REG },
	{ "memalign", CALL_NONE, CALL_ALLOCATE, RSI, NO_REG },
	{ "aligned_alloc", CALL_NONE, CALL_ALLOCATE, RSI, NO_REG },
	{ "posix_memalign", CALL_NONE, CALL_ALLOCATE_INTO, RDX, RDI },
	{ "valloc", CALL_NONE, CALL_ALLOCATE, RDI, NO_REG },
	{ "pvalloc", CALL_NONE, CALL_ALLOCATE, RDI, NO_REG },
	{ "free_sized", CALL_FREE, CALL_NONE, NO_REG, NO_REG },
	{ "free_aligned_sized", CALL_FREE, CALL_NONE, NO_REG, NO_REG },
	{ "mmap", CALL_NONE, CALL_MAP, RSI, RCX },
	{ "mmap64", CALL_NONE, CALL_MAP, RSI, RCX },
	{ "mremap", CALL_UNMAP, CALL_MAP, RDX, RCX },
	{ "munmap", CALL_UNMAP, CALL_NONE, NO_REG, NO_REG },
	/* new and new[]: plain, nothrow and aligned, but not the placement forms. */
	{ "_Znwm", CALL_NONE, CALL_ALLOCATE, RDI, NO_REG },
	{ "_Znam", CALL_NONE, CALL_ALLOCATE, RDI, NO_REG },
	{ "_ZnwmRKSt9nothrow_t", CALL_NONE, CALL_ALLOCATE, RDI, NO_REG },
	{ "_ZnamRKSt9nothrow_t", CALL_NONE, CALL_ALLOCATE, RDI, NO_REG },
	{ "_ZnwmSt11align_val_t*", CALL_NONE, CALL_ALLOCATE, RDI, NO_REG },
	{ "_ZnamSt11align_val_t*", CALL_NONE, CALL_ALLOCATE, RDI, NO_REG },
	/* delete and delete[]: plain, sized and aligned. */
	{ "_ZdlPv", CALL_FREE, CALL_NONE, NO_REG, NO_REG },
	{ "_ZdaPv", CALL_FREE, CALL_NONE, NO_REG, NO_REG },
	{ "_ZdlPvm*", CALL_FREE, CALL_NONE, NO_REG, NO_REG },
	{ "_ZdaPvm*", CALL_FREE, CALL_NONE, NO_REG, NO_REG },
	{ "_ZdlPvSt11align_val_t*", CALL_FREE, CALL_NONE, NO_REG, NO_REG },
	{ "_ZdaPvSt11align_val_t*", CALL_FREE, CALL_NONE, NO_REG, NO_REG },
};

/* A dot begins the name of a compiler's clone, whose arguments may differ. */
static bool fits(const char *pattern, const char *name)
{
	while (*pattern && *pattern == *name) {
		pattern++;
		name++;
	}
	return *pattern == '*' ? !strchr(name, '.') : *pattern == *name;
}

/* Returns whether the table defines malloc. */
static bool search_table(const struct binary *binary, Elf_Scn *section,
			 const GElf_Shdr *header, struct map *entries)
{
	Elf_Data *data = elf_getdata(section, NULL);
	bool has_malloc = false;
	GElf_Sym symbol;
	uint64_t offset;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name;

		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    symbol.st_shndx == SHN_UNDEF)
			continue;
		name = elf_strptr(binary->elf, header->sh_link, symbol.st_name);
		for (size_t n = 0; name && n < ARRAY_SIZE(functions); n++) {
			if (fits(functions[n].name, name) &&
			    binary_offset(binary, symbol.st_value, &offset)) {
				map_put(entries, offset, n + 1);
				has_malloc |= !n;
			}
		}
	}
	return has_malloc;
}

void allocator_search(const struct binary *binary, struct map *entries)
{
	bool has_malloc = false;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = binary_next_section(binary, section, &header)))
		if (header.sh_type == SHT_DYNSYM ||
		    header.sh_type == SHT_SYMTAB)
			has_malloc |=
				search_table(binary, section, &header, entries);
	if (!has_malloc)
		map_clear(entries);
}

const struct allocator_function *
allocator_function_at(const struct map *entries, uint64_t offset)
{
	uint64_t number = map_get(entries, offset);

	return number ? &functions[number - 1] : NULL;
}
