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

bool image_has_dwarf(const struct image *image)
{
	GElf_Shdr header;

	return image_section(image, ".debug_info", &header) ||
	       image_section(image, ".zdebug_info", &header);
}

static const char *debug_root(void)
{
	const char *root = getenv("MEMSAMP_DEBUG_DIR");

	return root && *root ? root : SYSTEM_DEBUG_ROOT;
}

/* A debug file from another build would give wrong names. */
static bool belongs_to(const struct image *debug, const struct image *image)
{
	const char *bytes;
	GElf_Word crc;
	size_t size;

	if (debug->opened.st_ino == image->opened.st_ino &&
	    debug->opened.st_dev == image->opened.st_dev)
		return false;
	if (image->build_id_size)
		return debug->build_id_size == image->build_id_size &&
		       !memcmp(debug->build_id, image->build_id,
			       image->build_id_size);
	bytes = elf_rawfile(debug->elf, &size);
	return bytes && dwelf_elf_gnu_debuglink(image->elf, &crc) &&
	       libdeflate_crc32(0, bytes, size) == crc;
}

static struct image *try_path(const struct image *image, const char *path)
{
	struct image *debug =
		image_open(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));

	if (debug && belongs_to(debug, image))
		return debug;
	image_close(debug);
	return NULL;
}

static struct image *find_by_build_id(const struct image *image)
{
	char hex[2 * sizeof(image->build_id) + 1];
	char path[PATH_MAX];

	if (!image->build_id_size)
		return NULL;
	for (size_t i = 0; i < image->build_id_size; i++)
		snprintf(&hex[2 * i], 3, "%02x", image->build_id[i]);
	snprintf(path, sizeof(path), "%s/.build-id/%.2s/%s.debug", debug_root(),
		 hex, hex + 2);
	return try_path(image, path);
}

static struct image *find_by_link(const struct image *image, const char *path)
{
	const char *const places[][2] = {
		{ "", "" },
		{ "", ".debug/" },
		{ debug_root(), "" },
	};
	int folder_length = basename(path) - path;
	struct image *debug = NULL;
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(image->elf, &crc);

	for (size_t i = 0; link && !debug && i < ARRAY_SIZE(places); i++) {
		char candidate[PATH_MAX];

		snprintf(candidate, sizeof(candidate), "%s%.*s%s%s",
			 places[i][0], folder_length, path, places[i][1], link);
		debug = try_path(image, candidate);
	}
	return debug;
}

/* libdwfl loads the client, and curl with it, so it is asked only if useful. */
static struct image *find_on_server(const struct image *image, const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
	};
	const char *servers = getenv("DEBUGINFOD_URLS");
	Dwfl_Module *module;
	char *name = NULL;
	int fd = -1;
	Dwfl *dwfl;

	if (!servers || !*servers || !image->build_id_size)
		return NULL;
	dwfl = dwfl_begin(&callbacks);
	if (!dwfl)
		return NULL;
	module = dwfl_report_module(dwfl, path, 0, 1);
	if (module && !dwfl_module_report_build_id(module, image->build_id,
						   image->build_id_size, 0))
		fd = dwfl_standard_find_debuginfo(module, NULL, path, 0, NULL,
						  NULL, 0, &name);
	free(name);
	dwfl_end(dwfl);
	return image_open(fd);
}

struct image *debugfile_find(const struct image *image, const char *path)
{
	struct image *debug = find_by_build_id(image);

	if (!debug)
		debug = find_by_link(image, path);
	return debug ? debug : find_on_server(image, path);
}
