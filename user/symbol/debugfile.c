// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/debugfile.h"
#include "util/alloc.h"

#define SYSTEM_DEBUG_ROOT "/usr/lib/debug"

bool binary_has_dwarf(const struct binary *binary)
{
	GElf_Shdr header;

	return binary_section(binary, ".debug_info", &header) ||
	       binary_section(binary, ".zdebug_info", &header);
}

static const char *debug_root(void)
{
	const char *root = getenv("MEMSAMP_DEBUG_DIR");

	return root && *root ? root : SYSTEM_DEBUG_ROOT;
}

/* A debug file from another build would give wrong names. */
static bool belongs_to(const struct binary *debug, const struct binary *binary)
{
	const char *bytes;
	GElf_Word crc;
	size_t size;

	if (debug->opened.st_ino == binary->opened.st_ino &&
	    debug->opened.st_dev == binary->opened.st_dev)
		return false;
	if (binary->build_id_size)
		return debug->build_id_size == binary->build_id_size &&
		       !memcmp(debug->build_id, binary->build_id,
			       binary->build_id_size);
	bytes = elf_rawfile(debug->elf, &size);
	return bytes && dwelf_elf_gnu_debuglink(binary->elf, &crc) &&
	       libdeflate_crc32(0, bytes, size) == crc;
}

/* Takes @fd, which may be -1. */
static struct binary *try_file(const struct binary *binary, int fd)
{
	struct binary *debug = binary_open(fd);

	if (debug && belongs_to(debug, binary))
		return debug;
	binary_close(debug);
	return NULL;
}

static struct binary *try_path(const struct binary *binary, const char *path)
{
	return try_file(binary, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

static struct binary *find_by_build_id(const struct binary *binary)
{
	char hex[2 * sizeof(binary->build_id) + 1];
	char path[PATH_MAX];

	if (!binary->build_id_size)
		return NULL;
	for (size_t i = 0; i < binary->build_id_size; i++)
		snprintf(&hex[2 * i], 3, "%02x", binary->build_id[i]);
	snprintf(path, sizeof(path), "%s/.build-id/%.2s/%s.debug", debug_root(),
		 hex, hex + 2);
	return try_path(binary, path);
}

static struct binary *find_by_link(const struct binary *binary,
				   const char *path)
{
	const char *const places[][2] = {
		{ "", "" },
		{ "", ".debug/" },
		{ debug_root(), "" },
	};
	int folder_length = basename(path) - path;
	struct binary *debug = NULL;
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &crc);

	for (size_t i = 0; link && !debug && i < ARRAY_SIZE(places); i++) {
		char candidate[PATH_MAX];

		snprintf(candidate, sizeof(candidate), "%s%.*s%s%s",
			 places[i][0], folder_length, path, places[i][1], link);
		debug = try_path(binary, candidate);
	}
	return debug;
}

/* libdwfl loads the client, and curl with it, so it is asked only if useful. */
static struct binary *find_on_server(const struct binary *binary,
				     const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
	};
	const char *servers = getenv("DEBUGINFOD_URLS");
	Dwfl_Module *module;
	char *name = NULL;
	int fd = -1;
	Dwfl *dwfl;

	if (!servers || !*servers || !binary->build_id_size)
		return NULL;
	dwfl = dwfl_begin(&callbacks);
	if (!dwfl)
		return NULL;
	module = dwfl_report_module(dwfl, path, 0, 1);
	if (module && !dwfl_module_report_build_id(module, binary->build_id,
						   binary->build_id_size, 0))
		fd = dwfl_standard_find_debuginfo(module, NULL, path, 0, NULL,
						  NULL, 0, &name);
	free(name);
	dwfl_end(dwfl);
	/* The client does not check what a server sends. */
	return try_file(binary, fd);
}

struct binary *debugfile_find(const struct binary *binary, const char *path)
{
	struct binary *debug = find_by_build_id(binary);

	if (!debug)
		debug = find_by_link(binary, path);
	return debug ? debug : find_on_server(binary, path);
}
