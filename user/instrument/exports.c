// SPDX-License-Identifier: GPL-2.0
#include "instrument/exports.h"

/* The address of the dynamic entry that names @symbols to the loader, or 0. */
static uint64_t find_entry(const struct image *image, const Elf64_Shdr *symbols)
{
	const Elf64_Shdr *dynamic = image_section(image, ".dynamic");
	struct cursor entries = image_content(image, dynamic);
	Elf64_Dyn entry;

	for (uint64_t at = 0; cursor_read(&entries, &entry, sizeof(entry));
	     at += sizeof(entry))
		if (entry.d_tag == DT_SYMTAB &&
		    entry.d_un.d_ptr == symbols->sh_addr)
			return dynamic->sh_addr + at;
	return 0;
}

/* Pointers must compare equal, so none may come by another way than the symbol. */
static bool redirect(const struct program *program, Elf64_Sym *symbol)
{
	const struct routine *routine =
		program_routine_at(program, symbol->st_value);

	if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !routine ||
	    !routine->pieces || routine->start != symbol->st_value ||
	    program_marks(program, routine->start) &
		    (MARK_TAKEN | MARK_STORED | MARK_GUESSED))
		return false;
	symbol->st_value = routine->copy;
	symbol->st_size = routine->copy_size;
	return true;
}

void exports_redirect(struct program *program, struct part *table)
{
	struct image *image = &program->image;
	const Elf64_Shdr *section = image_section(image, ".dynsym");
	struct cursor symbols = image_content(image, section);
	uint64_t entry = section ? find_entry(image, section) : 0;
	bool has_changed = false;
	Elf64_Sym symbol;

	while (entry && cursor_read(&symbols, &symbol, sizeof(symbol))) {
		has_changed |= redirect(program, &symbol);
		buffer_put(&table->bytes, &symbol, sizeof(symbol));
	}
	if (has_changed)
		image_patch(image, entry + offsetof(Elf64_Dyn, d_un),
			    &table->address, sizeof(table->address));
	else
		buffer_free(&table->bytes);
}
