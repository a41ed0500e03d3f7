// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/digest/rows.h"
#include "diff/names.h"
#include "util/alloc.h"

static char *cut_at(char *name, const char *ending)
{
	char *found = strstr(name, ending);

	if (found && found != name)
		*found = '\0';
	return name;
}

static bool is_program(const char *bracketed, const char *command)
{
	char *program = cut_at(xstrdup(command ?: ""), " ");
	const char *file = basename(program);
	size_t length = strlen(file);
	bool is_same = length && !strncmp(bracketed + 1, file, length) &&
		       !strcmp(bracketed + 1 + length, "]");

	free(program);
	return is_same;
}

/* "[libz.so.1.2.13]" is "[libz.so]", and the program may have any name. */
static char *lasting_module_name(const char *name, const char *command)
{
	char *copy = xstrdup(is_program(name, command) ? "[program]" : name);
	char *version = strstr(copy, ".so.");

	if (version && version[4])
		memcpy(version, ".so]", sizeof(".so]"));
	return copy;
}

char *lasting_function_name(const char *name, const char *command)
{
	static const char *const clones[] = {
		" [clone ", ".constprop.", ".isra.", ".part.",
		".cold",    ".lto_priv.",  ".llvm.", ".localalias",
	};
	char *copy;

	if (*name == '[')
		return lasting_module_name(name, command);
	copy = xstrdup(name);
	for (size_t i = 0; i < ARRAY_SIZE(clones); i++)
		cut_at(copy, clones[i]);
	return copy;
}

char *lasting_object_name(const char *name, const char *command)
{
	name = object_family(&(struct object){ .name = name });
	return *name == '[' ? lasting_module_name(name, command) :
			      xstrdup(name);
}

char *family_of_function(const char *name, const char *command)
{
	const char *offset = strstr(name, OFFSET_MARK);
	char *module, *family;

	if (!offset)
		return lasting_function_name(name, command);
	module = xasprintf("[%.*s]", (int)(offset - name), name);
	family = lasting_module_name(module, command);
	free(module);
	return family;
}

char *family_of_object(const char *name, const char *function, const char *site,
		       const char *command)
{
	if (function)
		return family_of_function(function, command);
	if (*name == '[')
		return xstrdup(name);
	/* The calls of code with no symbols are named by their place alone. */
	if (site && strstr(name, site) == name)
		return xstrdup("");
	/* A function's static variable gets a number: "table.0". */
	return cut_at(cut_at(xstrdup(name), " ("), ".");
}
