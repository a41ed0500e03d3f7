// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/x86_ptwrite_program.h"
#include "decode/x86_ptwrite_table.h"
#include "util/alloc.h"

/* The files that would be loaded, by their real paths. */
struct files {
	char **paths;
	size_t count;
	size_t capacity;
};

struct dynamic {
	Elf *elf;
	Elf_Data *entries;
	size_t strings;
};

static bool add_file(struct files *files, const char *path, int rights)
{
	char real[PATH_MAX];
	struct stat status;

	if (access(path, rights) || !realpath(path, real) ||
	    stat(real, &status) || !S_ISREG(status.st_mode))
		return false;
	for (size_t i = 0; i < files->count; i++)
		if (!strcmp(files->paths[i], real))
			return true;
	files->paths = xgrow(files->paths, &files->capacity, files->count + 1,
			     sizeof(*files->paths));
	files->paths[files->count++] = xstrdup(real);
	return true;
}

/* The length of the $ORIGIN that starts @folder, or 0. */
static int origin_length(const char *folder)
{
	static const char *const spellings[] = { "$ORIGIN", "${ORIGIN}" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (!strncmp(folder, spellings[i], strlen(spellings[i])))
			return strlen(spellings[i]);
	return 0;
}

/* Adds the first @name in @folders. $ORIGIN is the folder of @user. */
static bool search(struct files *files, const char *name, const char *folders,
		   const char *user, int rights)
{
	if (strchr(name, '/'))
		return add_file(files, name, rights);
	while (folders) {
		int length = strcspn(folders, ":");
		int skipped = origin_length(folders);
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%.*s%.*s%s%s",
			 skipped ? (int)(strrchr(user, '/') - user) : 0, user,
			 length - skipped, folders + skipped, length ? "/" : "",
			 name);
		if (add_file(files, path, rights))
			return true;
		folders = folders[length] ? folders + length + 1 : NULL;
	}
	return false;
}

/* The next string with @tag from entry *@index on, or NULL. */
static const char *next_string(const struct dynamic *dynamic, int64_t tag,
			       int *index)
{
	GElf_Dyn entry;

	while (gelf_getdyn(dynamic->entries, (*index)++, &entry))
		if (entry.d_tag == tag)
			return elf_strptr(dynamic->elf, dynamic->strings,
					  entry.d_un.d_val);
	return NULL;
}

static struct dynamic open_dynamic(int fd)
{
	struct dynamic dynamic = { .elf = elf_begin(fd, ELF_C_READ, NULL) };
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(dynamic.elf, section)))
		if (gelf_getshdr(section, &header) &&
		    header.sh_type == SHT_DYNAMIC) {
			dynamic.entries = elf_getdata(section, NULL);
			dynamic.strings = header.sh_link;
		}
	return dynamic;
}

static void add_libraries(struct files *files, const char *user, int fd)
{
	struct dynamic dynamic = open_dynamic(fd);
	const char *name, *folders[3];
	int index = 0;

	folders[2] = next_string(&dynamic, DT_RUNPATH, &(int){ 0 });
	folders[1] = getenv("LD_LIBRARY_PATH");
	folders[0] = folders[2] ? NULL :
				  next_string(&dynamic, DT_RPATH, &(int){ 0 });
	while ((name = next_string(&dynamic, DT_NEEDED, &index)))
		for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
			if (search(files, name, folders[i], user, R_OK))
				break;
	elf_end(dynamic.elf);
}

static void add_preloaded(struct files *files)
{
	const char *list = getenv("LD_PRELOAD");
	char *names = xstrdup(list ? list : ""), *rest = names;

	for (char *name; (name = strsep(&rest, ": "));)
		search(files, name, getenv("LD_LIBRARY_PATH"), files->paths[0],
		       R_OK);
	free(names);
}

char *ptwrite_find_in_program(const char *command)
{
	const char *folders = getenv("PATH");
	struct files files = { 0 };
	char *found = NULL;

	if (search(&files, command, folders ? folders : "/bin:/usr/bin", "/",
		   X_OK))
		add_preloaded(&files);
	for (size_t i = 0; i < files.count && !found; i++) {
		int fd = open(files.paths[i], O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			continue;
		if (ptwrite_form_of(fd) == PTWRITE_REAL)
			found = xstrdup(files.paths[i]);
		else
			add_libraries(&files, files.paths[i], fd);
		close(fd);
	}
	while (files.count)
		free(files.paths[--files.count]);
	free(files.paths);
	return found;
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
	for (; name && *prefixes; prefixes++)
		if (!strncmp(name, *prefixes, strlen(*prefixes)))
			return true;
	return false;
}

static bool needs_only_runtimes(const struct dynamic *dynamic)
{
	static const char *const runtimes[] = { "libc.so", "libm.so",
						"libgcc_s.so", "libstdc++.so",
						NULL };
	const char *name;
	int index = 0;

	while ((name = next_string(dynamic, DT_NEEDED, &index)))
		if (!starts_with_any(name, runtimes))
			return false;
	return true;
}

/* False for a file without symbols too, such as a script. */
static bool lacks_starters(Elf *elf)
{
	static const char *const starters[] = { "execl",   "execv",
						"fexecve", "system",
						"popen",   "posix_spawn",
						"dlopen",  NULL };
	bool has_symbols = false;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	while ((section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB &&
		     header.sh_type != SHT_DYNSYM))
			continue;
		for (int i = 1;
		     gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
			has_symbols = true;
			if (starts_with_any(elf_strptr(elf, header.sh_link,
						       symbol.st_name),
					    starters))
				return false;
		}
	}
	return has_symbols;
}

bool ptwrite_may_come_later(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct dynamic dynamic;
	bool is_closed;

	if (fd < 0)
		return true;
	elf_version(EV_CURRENT);
	dynamic = open_dynamic(fd);
	is_closed =
		needs_only_runtimes(&dynamic) && lacks_starters(dynamic.elf);
	elf_end(dynamic.elf);
	close(fd);
	return !is_closed;
}
