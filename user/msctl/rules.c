// SPDX-License-Identifier: GPL-2.0
/* MEASURE[@CACHE]>N% or <-N%, then perhaps "in function NAME" or "in object NAME". */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff/wording.h"
#include "msctl/commands.h"
#include "msctl/rules.h"
#include "msctl/sizes.h"
#include "util/alloc.h"

#define CACHE_BYTES_MIN 4096
#define CHOSEN_MAX (CACHES_MAX - NR_CACHE_LEVELS - ARRAY_SIZE(default_bytes))
#define BAD_CACHE                                                              \
	"a cache is a size from 4KiB, such as 48k or 1MiB, or L1, L2 or L3"

/* Not the machine's, so that the same files give the same answer anywhere. */
static const double default_bytes[] = { 32 << 10, 1 << 20, 32 << 20 };

static size_t find_cache(const struct caches *caches, struct cache cache)
{
	size_t i = 0;

	while (i < caches->count && (caches->all[i].bytes != cache.bytes ||
				     caches->all[i].level != cache.level))
		i++;
	return i;
}

static size_t add_cache(struct caches *caches, struct cache cache)
{
	size_t index = find_cache(caches, cache);

	if (index == caches->count)
		caches->all[caches->count++] = cache;
	return index;
}

/* These return NULL, or what is wrong. */
static const char *parse_cache(const char *text, size_t length,
			       struct caches *caches, size_t *index)
{
	struct cache cache = { 0 };
	char word[32] = "";

	if (length < sizeof(word))
		memcpy(word, text, length);
	if (length == 2 && *word == 'L' && strchr("123", word[1]))
		cache.level = word[1] - '0';
	else
		cache.bytes = (double)parse_size(word);
	if (!cache.level && cache.bytes < CACHE_BYTES_MIN)
		return BAD_CACHE;
	if (find_cache(caches, cache) >= CHOSEN_MAX)
		return "there are too many different caches";
	*index = add_cache(caches, cache);
	return NULL;
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " ");
}

/* Hyphens and underscores are alike. */
static bool is_measure(const char *text, size_t length, const char *name)
{
	for (size_t i = 0; i < length; i++)
		if (name[i] != (text[i] == '-' ? '_' : text[i]))
			return false;
	return !name[length];
}

static const char *parse_quantity(const char **text, struct quantity *quantity,
				  struct caches *caches)
{
	size_t length = strcspn(*text, "@<>= ");
	const char *cache;

	while (quantity->measure < NR_MEASURES &&
	       !is_measure(*text, length, measure_names[quantity->measure]))
		quantity->measure++;
	if (quantity->measure == NR_MEASURES)
		return "a rule starts with accesses, data-size, misses@CACHE, miss-ratio@CACHE or share";
	*text += length;
	if (quantity->measure < MEASURE_MISSES)
		return **text == '@' ?
			       "only misses and miss-ratio take a cache" :
			       NULL;
	if (**text != '@')
		return "name the cache, as in misses@1MiB";
	cache = *text + 1;
	*text = cache + strcspn(cache, "<>= ");
	return parse_cache(cache, *text - cache, caches, &quantity->cache);
}

static const char *parse_limit(const char **text, struct rule *rule)
{
	const char *number = skip_blanks(*text);
	size_t length;
	char *end;

	if (*number != '>' && *number != '<')
		return "the limit is missing: >10% for growth, or <-10% for shrinking";
	rule->direction = *number == '>' ? 1 : -1;
	number = skip_blanks(number + 1);
	if (rule->direction < 0 && *number != '-')
		return "the limit is on the change, so shrinking is written <-10%";
	number += *number == (rule->direction < 0 ? '-' : '+');
	length = strspn(number, "0123456789.");
	rule->limit = strtod(number, &end) / 100;
	if (!length || end != number + length || *end != '%' ||
	    !isfinite(rule->limit))
		return "the limit is a percentage of A, such as >10% or <-10%";
	*text = end + 1;
	return rule->direction < 0 && rule->limit >= 1 ?
		       "nothing shrinks by more than 100%" :
		       NULL;
}

static bool take_word(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncmp(*text, word, length) != 0 || (*text)[length] != ' ')
		return false;
	*text = skip_blanks(*text + length);
	return true;
}

static const char *parse_subject(const char *text, struct rule *rule)
{
	enum measure measure = rule->quantity.measure;

	if (!*text)
		return measure == MEASURE_SHARE ?
			       "a share needs 'in function NAME' or 'in object NAME'" :
			       NULL;
	if (take_word(&text, "in"))
		for (int kind = SUBJECT_FUNCTION;
		     kind < NR_SUBJECT_KINDS && !rule->kind; kind++)
			if (take_word(&text, kind_names[kind]))
				rule->kind = kind;
	if (!rule->kind || !*text)
		return "only 'in function NAME' or 'in object NAME' may follow the limit";
	rule->name = text;
	return rule->kind == SUBJECT_FUNCTION && measure == MEASURE_DATA_SIZE ?
		       "for a function's data size, use --function NAME" :
		       NULL;
}

int take_rule(const char *text, struct rule *rule, struct caches *caches)
{
	const char *rest = skip_blanks(text), *fault;

	*rule = (struct rule){ .text = text };
	fault = parse_quantity(&rest, &rule->quantity, caches);
	fault = fault ?: parse_limit(&rest, rule);
	fault = fault ?: parse_subject(skip_blanks(rest), rule);
	return fault ? usage_error("diff", "--fail-on '%s': %s", text, fault) :
		       0;
}

int take_caches(const char *text, struct caches *caches)
{
	for (const char *rest = text;; rest++) {
		size_t length = strcspn(rest, ","), index;
		const char *fault = parse_cache(rest, length, caches, &index);

		if (fault)
			return usage_error("diff", "--cache '%s': %s", text,
					   fault);
		rest += length;
		if (!*rest)
			return 0;
	}
}

size_t add_default_caches(struct caches *caches, bool has_chosen)
{
	size_t count;

	for (size_t i = 0; !has_chosen && i < ARRAY_SIZE(default_bytes); i++)
		add_cache(caches, (struct cache){ default_bytes[i], 0 });
	count = caches->count;
	for (unsigned int level = 1; level <= NR_CACHE_LEVELS; level++)
		add_cache(caches, (struct cache){ 0, level });
	return count;
}
