// SPDX-License-Identifier: GPL-2.0
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/inflate.h"
#include "util/alloc.h"

/* DEFLATE cannot do better, so a larger claim is damage. */
#define MAX_EXPANSION 1032

struct inflated {
	struct inflated *next;
	char bytes[];
};

static bool is_needless(const char *name)
{
	static const char *const prefixes[] = {
		".debug_loc",	  ".debug_mac",	    ".debug_frame",
		".debug_pub",	  ".debug_gnu_pub", ".debug_names",
		".debug_aranges",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* What this cannot inflate is left as it is, for libdw to try. */
static struct inflated *inflate_section(struct libdeflate_decompressor *engine,
					Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	struct inflated *plain;
	GElf_Chdr packed;

	if (!data || !gelf_getchdr(section, &packed) ||
	    packed.ch_type != ELFCOMPRESS_ZLIB ||
	    packed.ch_size / MAX_EXPANSION > data->d_size)
		return NULL;
	plain = malloc(sizeof(*plain) + packed.ch_size);
	if (!plain || libdeflate_zlib_decompress(
			      engine, (char *)data->d_buf + sizeof(Elf64_Chdr),
			      data->d_size - sizeof(Elf64_Chdr), plain->bytes,
			      packed.ch_size, NULL) != LIBDEFLATE_SUCCESS) {
		free(plain);
		return NULL;
	}
	data->d_buf = plain->bytes;
	data->d_size = packed.ch_size;
	data->d_type = ELF_T_BYTE;
	return plain;
}

struct inflated *inflate_debug_sections(struct binary *binary)
{
	struct libdeflate_decompressor *engine;
	struct inflated *list = NULL, *plain;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	if (gelf_getclass(binary->elf) != ELFCLASS64)
		return NULL;
	engine = libdeflate_alloc_decompressor();
	if (!engine)
		return NULL;
	while ((section = binary_next_section(binary, section, &header))) {
		if (!(header.sh_flags & SHF_COMPRESSED))
			continue;
		if (is_needless(binary_section_name(binary, &header))) {
			header.sh_type = SHT_NOBITS;
		} else if ((plain = inflate_section(engine, section))) {
			header.sh_flags &= ~SHF_COMPRESSED;
			plain->next = list;
			list = plain;
		}
		gelf_update_shdr(section, &header);
	}
	libdeflate_free_decompressor(engine);
	return list;
}

void inflated_free(struct inflated *list)
{
	while (list) {
		struct inflated *next = list->next;

		free(list);
		list = next;
	}
}
