// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/names.h"
#include "util/alloc.h"

/* Last, since it declares some names of util/alloc.h again. */
#include <libiberty/demangle.h>

#define DIGITS "0123456789"
#define FORTRAN_MODULE "_MOD_"

/* Go has dots in its names, so only the suffixes of known clones count. */
static bool is_clone_suffix(const char *suffix)
{
	static const char *const kinds[] = {
		"cold",	     "part",	   "isra",	   "constprop",
		"lto_priv",  "localalias", "_omp_fn",	   "_omp_cpyfn",
		"simdclone", "llvm",	   "omp_outlined", "specialized",
		"__uniq",
	};
	size_t length = strcspn(suffix, ".");

	if (length && strspn(suffix, DIGITS) == length)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strlen(kinds[i]) == length &&
		    !strncmp(suffix, kinds[i], length))
			return true;
	return false;
}

/* The symbol of the function that @symbol is a clone or a version of. */
static char *original(const char *symbol)
{
	char *name = xstrdup(symbol);
	char *dot = name;

	if (!*name)
		return name;
	*strchrnul(name + 1, '@') = '\0';
	while ((dot = strchr(dot + 1, '.')))
		if (is_clone_suffix(dot + 1)) {
			*dot = '\0';
			break;
		}
	return name;
}

/* __mod_MOD_name becomes mod::name, as in gdb. */
static bool rewrite_module_procedure(char *name)
{
	char *mark;
	size_t length;

	if (strncmp(name, "__", 2) != 0)
		return false;
	mark = strstr(name + 2, FORTRAN_MODULE);
	if (!mark)
		return false;
	length = mark - name - 2;
	memmove(name, name + 2, length);
	name[length++] = ':';
	name[length++] = ':';
	mark += strlen(FORTRAN_MODULE);
	memmove(name + length, mark, strlen(mark) + 1);
	return true;
}

static char *demangle(const char *symbol, int options)
{
	char *name = original(symbol);
	char *plain;

	if (name[0] != '_' || rewrite_module_procedure(name))
		return name;
	/* Rust first: its older names are also valid C++ ones. */
	plain = rust_demangle(name, 0);
	if (!plain)
		plain = cplus_demangle_v3(name,
					  DMGL_ANSI | DMGL_RET_DROP | options);
	if (!plain)
		return name;
	free(name);
	return plain;
}

char *name_readable(const char *symbol)
{
	return demangle(symbol, 0);
}

void name_trim_fortran(char *readable)
{
	size_t length = strlen(readable);

	if (length > 1 && readable[length - 1] == '_' &&
	    readable[length - 2] != '_' && !strchr(readable, ':'))
		readable[length - 1] = '\0';
}

bool name_is_cold(const char *symbol)
{
	const char *mark = strstr(symbol, ".cold");

	return mark && (!mark[5] || mark[5] == '.');
}

static void remove_spaces(char *text)
{
	char *to = text;

	for (; *text; text++)
		if (*text != ' ')
			*to++ = *text;
	*to = '\0';
}

/* Removes template arguments and ABI tags; an operator keeps its sign. */
static void remove_brackets(char *text)
{
	unsigned int depth = 0;
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (!depth && !strncmp(from, "operator", 8)) {
			size_t length = 8 + strspn(from + 8, "<>=-[]");

			memmove(to, from, length);
			to += length;
			from += length - 1;
		} else if (*from == '<' || *from == '[') {
			depth++;
		} else if (depth) {
			depth -= *from == '>' || *from == ']';
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
}

static bool is_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

/* The function's own name: no scope, arguments or Fortran underscore. */
static char *find_stem(const char *name)
{
	char *text = name_readable(name);
	char *start, *end;

	/* The spelling of an operator is not in its symbol. */
	if (strstr(text, "operator"))
		*text = '\0';
	remove_brackets(text);
	end = strrchr(text, '(');
	if (end && !strstr(end, "::"))
		*end = '\0';
	else if (end)
		*strchr(text, '(') = '\0';
	name_trim_fortran(text);
	start = text + strlen(text);
	while (start > text && is_word(start[-1]))
		start--;
	memmove(text, start, strlen(start) + 1);
	return text;
}

void name_query_init(struct name_query *query, const char *name)
{
	query->given = name;
	query->text = xstrdup(name);
	remove_spaces(query->text);
	query->stem = find_stem(name);
}

void name_query_free(struct name_query *query)
{
	free(query->text);
	free(query->stem);
}

/* Outer scopes may be left out, and so may a method's qualifiers. */
static bool ends_with_name(const char *full, const char *wanted)
{
	size_t length = strlen(wanted);
	bool has_parameters = length && wanted[length - 1] == ')';

	for (const char *at = full; length && (at = strstr(at, wanted)); at++) {
		const char *rest = at + length;

		if ((at == full || at[-1] == ':') &&
		    (!*rest || (has_parameters && !strpbrk(rest, ":)>"))))
			return true;
	}
	return false;
}

static bool matches_demangled(const char *wanted, const char *symbol,
			      int options)
{
	char *name = demangle(symbol, options);
	bool match;

	remove_spaces(name);
	match = ends_with_name(name, wanted);
	if (!match) {
		remove_brackets(name);
		match = ends_with_name(name, wanted);
	}
	free(name);
	return match;
}

/* Fortran ignores letter case. @name is a symbol without a clone's suffix. */
static bool matches_fortran(const char *wanted, char *name)
{
	size_t length = strlen(wanted);

	if (rewrite_module_procedure(name))
		return !strcasecmp(name, wanted) ||
		       !strcasecmp(strrchr(name, ':') + 1, wanted);
	return !strncasecmp(name, wanted, length) &&
	       !strcmp(name + length, "_");
}

bool name_matches(const struct name_query *query, const char *symbol)
{
	char *name;
	bool match;

	if (!strcasestr(symbol, query->stem))
		return false;
	if (!strcmp(symbol, query->given))
		return true;
	name = original(symbol);
	match = !strcmp(name, query->given) ||
		matches_fortran(query->text, name) ||
		matches_demangled(query->text, symbol, 0) ||
		matches_demangled(query->text, symbol, DMGL_PARAMS);
	free(name);
	return match;
}
