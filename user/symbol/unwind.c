// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "symbol/unwind.h"
#include "util/map.h"

#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70

/* Of the encodings that toolchains use for code addresses; else 0. */
static size_t encoded_size(uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_udata4:
	case DW_EH_PE_sdata4:
		return 4;
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return 8;
	default:
		return 0;
	}
}

static uint64_t read_encoded(const uint8_t *bytes, uint8_t encoding)
{
	uint64_t wide;
	int32_t narrow;

	if (encoded_size(encoding) == sizeof(wide)) {
		memcpy(&wide, bytes, sizeof(wide));
		return wide;
	}
	memcpy(&narrow, bytes, sizeof(narrow));
	return encoding & DW_EH_PE_signed ? (uint64_t)narrow : (uint32_t)narrow;
}

/* How the functions that refer to @cie give their addresses. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
	size_t at = 0;

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (!strchr("LPR", *letter))
			continue;
		if (at >= cie->augmentation_data_size)
			return DW_EH_PE_omit;
		if (*letter == 'R')
			return cie->augmentation_data[at];
		if (*letter == 'P')
			at += encoded_size(cie->augmentation_data[at]);
		at++;
	}
	return DW_EH_PE_absptr;
}

static void add_function(struct spans *functions, const Dwarf_FDE *fde,
			 uint8_t encoding, uint64_t fde_address)
{
	size_t size = encoded_size(encoding);
	uint64_t start;

	if (!size || fde->end - fde->start < (ptrdiff_t)(2 * size))
		return;
	start = read_encoded(fde->start, encoding);
	if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
		start += fde_address;
	else if (encoding & BASE_MASK)
		return;
	spans_add(functions, start,
		  start + read_encoded(fde->start + size, encoding), 0);
}

void unwind_read(const struct binary *binary, struct spans *functions)
{
	const unsigned char *ident = (void *)elf_getident(binary->elf, NULL);
	struct map encodings = { 0 }; /* a CIE's offset to 1 + its encoding */
	Dwarf_CFI_Entry entry;
	Dwarf_Off at = 0, next;
	GElf_Shdr header;
	Elf_Data *data =
		elf_rawdata(binary_section(binary, ".eh_frame", &header), NULL);

	if (!data || !data->d_buf)
		return;
	for (; !dwarf_next_cfi(ident, data, true, at, &next, &entry);
	     at = next) {
		uint64_t known;

		if (dwarf_cfi_cie_p(&entry))
			map_put(&encodings, at,
				1 + address_encoding(&entry.cie));
		else if ((known = map_get(&encodings, entry.fde.CIE_pointer)))
			add_function(functions, &entry.fde, known - 1,
				     header.sh_addr + (entry.fde.start -
						       (uint8_t *)data->d_buf));
	}
	map_clear(&encodings);
	spans_sort(functions);
}
