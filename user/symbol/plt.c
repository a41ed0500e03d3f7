// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "symbol/plt.h"
#include "util/alloc.h"
#include "util/map.h"

#define JUMP_OPCODE "\xff\x25" /* jmp *disp32(%rip) */
#define JUMP_SIZE 6
#define SHORT_STUB 8
#define LONG_STUB 16

struct plt {
	struct plt_stub *stubs;
	size_t count;
	size_t capacity;
	struct map by_slot; /* an address in the GOT to 1 + the stub's index */
};

static size_t stub_size(const GElf_Shdr *header, const Elf_Data *data)
{
	if (header->sh_entsize == SHORT_STUB || header->sh_entsize == LONG_STUB)
		return header->sh_entsize;
	/* Static programs and some linkers leave the size out. */
	return memcmp(data->d_buf, JUMP_OPCODE, 2) != 0 ||
			       ((uint8_t *)data->d_buf)[JUMP_SIZE] == 0x68 ?
		       LONG_STUB :
		       SHORT_STUB;
}

static void read_stubs(struct plt *plt, const GElf_Shdr *header,
		       const Elf_Data *data)
{
	size_t size = stub_size(header, data);

	for (size_t at = 0; at + size <= data->d_size; at += size) {
		const char *code = (char *)data->d_buf + at;
		const char *jump = memmem(code, size - 4, JUMP_OPCODE, 2);
		uint64_t start = header->sh_addr + at;
		int32_t distance;

		plt->stubs = xgrow(plt->stubs, &plt->capacity, plt->count + 1,
				   sizeof(*plt->stubs));
		plt->stubs[plt->count++] =
			(struct plt_stub){ start, start + size, NULL, 0 };
		if (!jump)
			continue;
		memcpy(&distance, jump + 2, sizeof(distance));
		map_put(&plt->by_slot,
			start + (jump - code) + JUMP_SIZE + distance,
			plt->count);
	}
}

static const char *symbol_name(Elf *elf, size_t table, size_t index)
{
	Elf_Scn *section = elf_getscn(elf, table);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!index || !gelf_getshdr(section, &header) ||
	    !gelf_getsym(elf_getdata(section, NULL), index, &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static void name_stubs(struct plt *plt, Elf *elf, const GElf_Shdr *header,
		       Elf_Data *data)
{
	GElf_Rela relocation;

	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		uint64_t type = GELF_R_TYPE(relocation.r_info);
		uint64_t found;

		if (type == R_X86_64_RELATIVE)
			continue;
		found = map_get(&plt->by_slot, relocation.r_offset);
		if (!found)
			continue;
		if (type == R_X86_64_IRELATIVE)
			plt->stubs[found - 1].resolver = relocation.r_addend;
		else
			plt->stubs[found - 1].callee =
				symbol_name(elf, header->sh_link,
					    GELF_R_SYM(relocation.r_info));
	}
}

size_t plt_read(const struct binary *binary, struct plt_stub **stubs)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got",
					     ".iplt" };
	Elf_Scn *section = NULL;
	struct plt plt = { 0 };
	GElf_Shdr header;
	GElf_Ehdr file;

	*stubs = NULL;
	if (!gelf_getehdr(binary->elf, &file) || file.e_machine != EM_X86_64)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		Elf_Data *data = elf_rawdata(
			binary_section(binary, names[i], &header), NULL);

		if (data && data->d_buf && data->d_size >= SHORT_STUB)
			read_stubs(&plt, &header, data);
	}
	while (plt.count &&
	       (section = binary_next_section(binary, section, &header)))
		if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
			name_stubs(&plt, binary->elf, &header,
				   elf_getdata(section, NULL));
	map_clear(&plt.by_slot);
	*stubs = plt.stubs;
	return plt.count;
}
