// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "foreign/program.h"
#include "symbol/binary.h"

/* Where a position-independent program lands, and nothing else does. */
#define BASE_UNDER_VALGRIND 0x108000
#define BASE_WITHOUT_RANDOMISATION 0x555555554000

static bool is_movable(const struct binary *binary)
{
	GElf_Ehdr header;

	return gelf_getehdr(binary->elf, &header) && header.e_type == ET_DYN;
}

int program_open(struct program *program, struct foreign *in, bool is_relative)
{
	struct mst_module module;
	struct symbol_file *file;
	int fd;

	if (!in->binary)
		return 0;
	fd = open(in->binary, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return foreign_fail(
			in,
			"cannot read %s: %s; give --binary the traced program",
			in->binary, strerror(errno));
	program->binary = binary_open(fd);
	if (!program->binary)
		return foreign_fail(
			in,
			"%s is not an ELF file; give --binary the traced program",
			in->binary);
	file = symbol_open(dup(fd), in->binary);
	symbol_describe(file, &module);
	program->module = foreign_add_module(in, &module, file);

	program->nr_bases = 1;
	if (!is_movable(program->binary))
		return 0;
	program->bases[0] = in->load_address;
	if (!in->load_address && !is_relative) {
		program->bases[0] = BASE_UNDER_VALGRIND;
		program->bases[program->nr_bases++] =
			BASE_WITHOUT_RANDOMISATION;
	}
	return 0;
}

void program_locate(struct program *program, struct foreign_site *site)
{
	for (size_t i = 0; site->ip && i < program->nr_bases; i++) {
		if (!binary_offset(program->binary,
				   site->ip - program->bases[i], &site->offset))
			continue;
		site->module = program->module;
		program->was_hit = true;
		return;
	}
}

void program_check(const struct program *program, struct foreign *in)
{
	if (program->binary && !program->was_hit)
		foreign_warn(
			in, "no instruction lies in %s, so none has a name; %s",
			in->binary,
			is_movable(program->binary) ?
				"say where it was loaded with --load-address" :
				"check that it is the traced program");
}

void program_close(struct program *program)
{
	binary_close(program->binary);
}
