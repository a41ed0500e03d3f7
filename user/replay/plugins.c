// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "replay/plugins.h"
#include "util/alloc.h"

#define QUOTE(name) #name
#define NAME_OF(macro) QUOTE(macro)

static const void *load_table(const char *path, struct failure *failure)
{
	/* Open MPI's own plugins look for its symbols in the global scope. */
	void *handle = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
	const void *table =
		handle ? dlsym(handle, NAME_OF(PLUGIN_TABLE)) : NULL;

	if (!table)
		failure_set(
			failure,
			"cannot load %s: %s; load its libraries, or build memsamp again",
			path, dlerror());
	return table;
}

const void *plugin_load(const char *name, const char *remedy,
			struct failure *failure)
{
	/* From msctl's folder: as built, and as installed. */
	static const char *const folders[] = { "plugins", "../lib/memsamp" };
	char self[PATH_MAX] = "", path[2 * PATH_MAX];
	const char *home =
		readlink("/proc/self/exe", self, sizeof(self) - 1) > 0 ?
			dirname(self) :
			NULL;

	for (size_t i = 0; home && i < ARRAY_SIZE(folders); i++) {
		snprintf(path, sizeof(path), "%s/%s/replay-%s.so", home,
			 folders[i], name);
		if (!access(path, F_OK))
			return load_table(path, failure);
	}
	failure_set(failure, "this msctl has no replay-%s.so; %s", name,
		    remedy);
	return NULL;
}
