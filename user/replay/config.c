// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "replay/boundary.h"
#include "replay/config.h"
#include "util/alloc.h"

#define COMPRESSED_PAGE 4096
#define RUNS_MAX 1000000

const char *const kernel_names[NR_KERNELS] = {
	"gather", "scatter", "gs", "multigather", "multiscatter",
};

static const bool kernel_uses[NR_KERNELS][NR_ROLES] = {
	[KERNEL_GATHER] = { [ROLE_MAIN] = true },
	[KERNEL_SCATTER] = { [ROLE_MAIN] = true },
	[KERNEL_GS] = { [ROLE_GATHER] = true, [ROLE_SCATTER] = true },
	[KERNEL_MULTIGATHER] = { [ROLE_MAIN] = true, [ROLE_GATHER] = true },
	[KERNEL_MULTISCATTER] = { [ROLE_MAIN] = true, [ROLE_SCATTER] = true },
};

#define NUMBER(field) KEY_NUMBER, offsetof(struct config, field)

/* The patterns come first, in the order of their roles. */
static const struct key keys[] = {
	{ "pattern", KEY_PATTERN, ROLE_MAIN, 0, 0 },
	{ "pattern-gather", KEY_PATTERN, ROLE_GATHER, 0, 0 },
	{ "pattern-scatter", KEY_PATTERN, ROLE_SCATTER, 0, 0 },
	{ "name", KEY_NAME, 0, 0, 0 },
	{ "kernel", KEY_KERNEL, 0, 0, 0 },
	{ "delta", NUMBER(delta[ROLE_MAIN]), -INT64_MAX, INT64_MAX },
	{ "delta-gather", NUMBER(delta[ROLE_GATHER]), -INT64_MAX, INT64_MAX },
	{ "delta-scatter", NUMBER(delta[ROLE_SCATTER]), -INT64_MAX, INT64_MAX },
	{ "count", NUMBER(count), 1, INT64_MAX },
	{ "wrap", NUMBER(wrap), 1, INT64_MAX },
	{ "nruns", NUMBER(runs), 1, RUNS_MAX },
	{ "pattern-size", NUMBER(pattern_size), 1, INT64_MAX },
	{ "boundary", NUMBER(boundary), 0, INT64_MAX },
	{ "seed", NUMBER(seed), 0, INT64_MAX },
	{ "local-work-size", NUMBER(local_work_size), 0, INT64_MAX },
	{ "element-size", NUMBER(element_size), 1, 64 },
};

static bool is_spelling_of(const char *text, const char *name)
{
	for (; *name; text++, name++)
		if ((*text == '_' ? '-' : tolower((unsigned char)*text)) !=
		    *name)
			return false;
	return !*text;
}

const struct key *key_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (is_spelling_of(name, keys[i].name))
			return &keys[i];
	return NULL;
}

void config_init(struct config *config)
{
	*config = (struct config){
		.delta = { 8, 8, 8 },
		.count = 1024,
		.wrap = 1,
		.runs = 10,
		.seed = NO_SEED,
		.local_work_size = 1024,
		.element_size = 8,
	};
}

static bool set_kernel(struct config *config, const char *text,
		       struct failure *failure)
{
	const char *name = strcasecmp(text, "sg") != 0 ? text : "gs";

	for (config->kernel = 0; config->kernel < NR_KERNELS; config->kernel++)
		if (!strcasecmp(name, kernel_names[config->kernel]))
			return true;
	return refuse(
		failure,
		"'%.40s' is unknown; use gather, scatter, gs, multigather or multiscatter",
		text);
}

static bool set_number(struct config *config, const struct key *key,
		       const char *text, struct failure *failure)
{
	int64_t *number = (int64_t *)((char *)config + key->place);

	if (!parse_bounded(text, key->least, key->most, number, failure))
		return false;
	if (number == &config->element_size && *number & (*number - 1))
		return refuse(failure,
			      "it must be 1, 2, 4, 8, 16, 32 or 64, not %s",
			      text);
	return true;
}

static void take_generator_delta(struct config *config, enum role role)
{
	if (config->pattern[role].has_delta)
		config->delta[role] = config->pattern[role].delta;
}

bool config_set(struct config *config, const struct key *key, const char *text,
		uint64_t memory, struct failure *failure)
{
	switch (key->type) {
	case KEY_NAME:
		free(config->name);
		config->name = *text ? xstrdup(text) : NULL;
		return true;
	case KEY_KERNEL:
		return set_kernel(config, text, failure);
	case KEY_PATTERN:
		if (!pattern_parse(&config->pattern[key->place], text, memory,
				   failure))
			return false;
		take_generator_delta(config, key->place);
		return true;
	default:
		return set_number(config, key, text, failure);
	}
}

void config_prefer_generators(struct config *config)
{
	for (enum role role = 0; role < NR_ROLES; role++)
		take_generator_delta(config, role);
}

static bool cut_pattern(struct config *config, enum role role,
			struct failure *failure)
{
	struct pattern *pattern = &config->pattern[role];

	if (!pattern->length)
		return refuse(failure, "%s needs a %s, such as UNIFORM:8:1",
			      kernel_names[config->kernel], keys[role].name);
	if ((uint64_t)config->pattern_size > pattern->length)
		return refuse(
			failure,
			"pattern-size is %" PRId64
			", but %s has only %zu indices; lower it, or extend the pattern with --sweep size=N",
			config->pattern_size, keys[role].name, pattern->length);
	if (config->pattern_size)
		pattern->length = config->pattern_size;
	return true;
}

static bool patterns_agree(const struct config *config, struct failure *failure)
{
	const struct pattern *pattern = config->pattern;

	if (config->kernel == KERNEL_GS)
		return pattern[ROLE_GATHER].length ==
			       pattern[ROLE_SCATTER].length ||
		       refuse(failure,
			      "pattern-gather has %zu indices and pattern-scatter %zu; gs needs as many of each",
			      pattern[ROLE_GATHER].length,
			      pattern[ROLE_SCATTER].length);
	for (enum role role = ROLE_GATHER; role < NR_ROLES; role++) {
		uint64_t largest = largest_index(pattern[role].index,
						 pattern[role].length);

		if (largest >= pattern[ROLE_MAIN].length)
			return refuse(
				failure,
				"%s holds %" PRIu64
				", but picks from a pattern of only %zu indices; lengthen that",
				keys[role].name, largest,
				pattern[ROLE_MAIN].length);
	}
	return true;
}

bool config_finish(struct config *config, size_t nr_configs, bool compress,
		   struct failure *failure)
{
	bool is_default = !config->boundary;

	if (is_default)
		config->boundary = default_boundary(nr_configs);
	for (enum role role = 0; role < NR_ROLES; role++) {
		struct pattern *pattern = &config->pattern[role];

		if (!kernel_uses[config->kernel][role]) {
			pattern_clear(pattern);
			continue;
		}
		if (!cut_pattern(config, role, failure))
			return false;
		if (pattern_bound(pattern, config->boundary) && is_default)
			config->was_folded = true;
		if (compress)
			pattern_compress(pattern, COMPRESSED_PAGE /
							  config->element_size);
	}
	return patterns_agree(config, failure);
}

void config_clear(struct config *config)
{
	free(config->name);
	config->name = NULL;
	for (enum role role = 0; role < NR_ROLES; role++)
		pattern_clear(&config->pattern[role]);
}
