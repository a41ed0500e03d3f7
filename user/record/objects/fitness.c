// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "record/objects/fitness.h"

#define NAME_SIZE 256
#define SCRIPT_DEPTH_MAX 4
#define PIECE_SIZE 2048
#define PIECE_OVERLAP 16
/* Under a lower limit on address space, the arena could matter. */
#define AMPLE_ADDRESS_SPACE (UINT64_C(4) << 30)

struct program {
	int fd;
	Elf64_Ehdr header;
	char loader[NAME_SIZE];
};

static bool read_at(int fd, void *data, size_t size, uint64_t offset)
{
	return pread(fd, data, size, (off_t)offset) == (ssize_t)size;
}

/* The first of @type; for PT_LOAD, the one that has @address. */
static bool find_segment(const struct program *program, uint32_t type,
			 uint64_t address, Elf64_Phdr *segment)
{
	for (size_t i = 0; i < program->header.e_phnum; i++)
		if (read_at(program->fd, segment, sizeof(*segment),
			    program->header.e_phoff + i * sizeof(*segment)) &&
		    segment->p_type == type &&
		    (type != PT_LOAD ||
		     address - segment->p_vaddr < segment->p_filesz))
			return true;
	return false;
}

static enum fitness read_program(struct program *program)
{
	Elf64_Phdr loader;

	if (!read_at(program->fd, &program->header, sizeof(Elf64_Ehdr), 0) ||
	    memcmp(program->header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    program->header.e_ident[EI_CLASS] != ELFCLASS64)
		return UNFIT_FOREIGN;
	if (!find_segment(program, PT_INTERP, 0, &loader))
		return UNFIT_STATIC;
	return read_at(program->fd, program->loader,
		       MIN(loader.p_filesz, NAME_SIZE - 1), loader.p_offset) ?
		       FIT :
		       UNFIT_FOREIGN;
}

/* Not memmem(): the C library's accesses would be taken for the program's. */
static bool contains(const char *text, size_t size, const char *word,
		     size_t length)
{
	for (size_t at = 0; at + length <= size; at++) {
		size_t same = 0;

		while (same < length && text[at + same] == word[same])
			same++;
		if (same == length)
			return true;
	}
	return false;
}

static bool names_sanitizer(const char *text, size_t size)
{
	return contains(text, size, "san.so", 6) ||
	       contains(text, size, "san_init", 8) ||
	       contains(text, size, "libclang_rt.", 12);
}

/*
 * A sanitizer insists on being the first library, or on its own layout.
 * mlockall() fails if all that is mapped exceeds the limit on locked memory.
 */
static enum fitness judge_imports(const struct program *program)
{
	uint64_t strings = 0, size = 0;
	char piece[PIECE_SIZE];
	Elf64_Phdr segment;
	Elf64_Dyn entry;

	if (!find_segment(program, PT_DYNAMIC, 0, &segment))
		return FIT;
	for (uint64_t at = segment.p_offset;
	     read_at(program->fd, &entry, sizeof(entry), at) && entry.d_tag;
	     at += sizeof(entry))
		if (entry.d_tag == DT_STRTAB)
			strings = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRSZ)
			size = entry.d_un.d_val;
	if (!find_segment(program, PT_LOAD, strings, &segment))
		return FIT;
	strings += segment.p_offset - segment.p_vaddr;
	for (uint64_t at = 0; at < size; at += PIECE_SIZE - PIECE_OVERLAP) {
		size_t length = MIN(size - at, PIECE_SIZE);

		if (!read_at(program->fd, piece, length, strings + at))
			break;
		if (names_sanitizer(piece, length))
			return UNFIT_SANITIZED;
		if (contains(piece, length, "mlockall", sizeof("mlockall")))
			return UNFIT_CRAMPED;
	}
	return FIT;
}

static bool has_our_loader(const struct program *program)
{
	struct program self = { .fd = open("/proc/self/exe",
					   O_RDONLY | O_CLOEXEC) };
	bool same;

	if (self.fd < 0)
		return false;
	same = read_program(&self) == FIT &&
	       self.header.e_machine == program->header.e_machine &&
	       !strcmp(self.loader, program->loader);
	close(self.fd);
	return same;
}

static enum fitness judge(struct program *program, mode_t mode)
{
	enum fitness fitness = read_program(program);

	if (fitness != FIT)
		return fitness;
	if (mode & (S_ISUID | S_ISGID) ||
	    fgetxattr(program->fd, "security.capability", NULL, 0) > 0)
		return UNFIT_PRIVILEGED;
	if (!has_our_loader(program))
		return UNFIT_FOREIGN;
	return judge_imports(program);
}

/* NULL if it is no script. */
static char *interpreter_of(int fd, char line[NAME_SIZE])
{
	ssize_t length = pread(fd, line, NAME_SIZE - 1, 0);

	if (length < 2 || line[0] != '#' || line[1] != '!')
		return NULL;
	line[length] = '\0';
	line += 2 + strspn(line + 2, " \t");
	line[strcspn(line, " \t\n")] = '\0';
	return line;
}

enum fitness program_fitness(const char *path, const char *preloads)
{
	enum fitness fitness = UNFIT_FOREIGN;
	char line[NAME_SIZE];
	struct rlimit limit;

	if (!getrlimit(RLIMIT_AS, &limit) &&
	    limit.rlim_cur < AMPLE_ADDRESS_SPACE)
		return UNFIT_CRAMPED;
	if (names_sanitizer(preloads, strlen(preloads)))
		return UNFIT_SANITIZED;
	for (int depth = 0; path && depth <= SCRIPT_DEPTH_MAX; depth++) {
		struct program program = { 0 };
		struct stat status;

		if (stat(path, &status) || !S_ISREG(status.st_mode))
			break;
		program.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (program.fd < 0)
			break;
		path = interpreter_of(program.fd, line);
		if (!path)
			fitness = judge(&program, status.st_mode);
		close(program.fd);
	}
	return fitness;
}

const char *environment_preloads(char *const *environment, unsigned long *count)
{
	const size_t length = strlen(PRELOAD_VARIABLE);
	const char *preloads = "";

	for (*count = 0; environment && environment[*count]; ++*count)
		if (!strncmp(environment[*count], PRELOAD_VARIABLE, length))
			preloads = environment[*count] + length;
	return preloads;
}
