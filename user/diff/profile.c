// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "analysis/noise.h"
#include "diff/luck.h"
#include "diff/names.h"
#include "diff/profile.h"
#include "util/alloc.h"
#include "util/texts.h"

static const struct figure unknown = { { NAN, NAN, NAN, NULL }, NAN };

struct loader {
	struct profile *profile;
	const struct caches *caches;
	struct subjects *subjects;
	enum subject_kind kind;
	struct map ids; /* from a hashed name to 1 + an index */
};

static struct subject *add_subject(struct subjects *subjects, char *name)
{
	struct subject *subject;

	subjects->all = xgrow(subjects->all, &subjects->capacity,
			      subjects->count + 1, sizeof(*subjects->all));
	subject = &subjects->all[subjects->count++];
	*subject = (struct subject){ 0 };
	subject->name = name;
	for (int measure = 0; measure < NR_MEASURES; measure++)
		for (size_t i = 0; i < CACHES_MAX; i++)
			subject->figures[measure][i] = unknown;
	return subject;
}

static struct subject *run_of(const struct loader *loader)
{
	return loader->profile->subjects[SUBJECT_RUN].all;
}

/* With @may_add false, NULL for a name that no access was seen under. */
static struct subject *subject_called(struct loader *loader, const char *name,
				      bool may_add)
{
	const char *command = profile_text(loader->profile, "command");
	/* A damaged summary can have a row with no name. */
	char *lasting = loader->kind == SUBJECT_FUNCTION ?
				lasting_function_name(name ?: "", command) :
				lasting_object_name(name ?: "", command);
	uint64_t key = hash_text(0, lasting), id = map_get(&loader->ids, key);

	if (!id && may_add) {
		map_put(&loader->ids, key, loader->subjects->count + 1);
		return add_subject(loader->subjects, lasting);
	}
	free(lasting);
	return id ? &loader->subjects->all[id - 1] : NULL;
}

/* Rows whose lasting names are equal, such as all stacks, make one subject. */
static void add_figure(struct figure *sum, struct figure part)
{
	if (isnan(sum->estimate.value)) {
		*sum = part;
	} else if (!isnan(part.estimate.value)) {
		sum->estimate.value += part.estimate.value;
		sum->estimate.low += part.estimate.low;
		sum->estimate.high += part.estimate.high;
		sum->noise = hypot(sum->noise, part.noise);
	}
}

static struct figure product(const struct figure *a, const struct figure *b)
{
	const struct estimate *x = &a->estimate, *y = &b->estimate;

	return (struct figure){
		{ x->value * y->value, x->low * y->low, x->high * y->high,
		  x->low == x->high ? y->method : x->method },
		hypot(a->noise * y->value, b->noise * x->value),
	};
}

static struct figure share_at(const struct loader *loader,
			      const struct table *table, size_t row)
{
	bool of_time = isnan(number_at(table, row, "share"));
	const char *name = of_time ? "time_share" : "share";
	struct figure share = {
		{
			number_at(table, row, name),
			cell_number(find_cell(table, row, name, "_low")),
			cell_number(find_cell(table, row, name, "_high")),
			"exact",
		},
		NAN
	};

	if (share.estimate.low != share.estimate.high)
		share.estimate.method = "scaled up from samples";
	if (!isnan(share.estimate.low))
		share.noise = noise_from_bounds(&share.estimate);
	else
		share.noise =
			share.estimate.value /
			sqrt(number_at(table, row, "seen") *
			     profile_number(loader->profile, "seen.windows") /
			     profile_number(loader->profile, "seen.accesses"));
	return share;
}

/* Stacks, mappings and sites whose blocks went uncounted have no firm size. */
static void load_object(const struct profile *profile, struct subject *object,
			const struct table *table, size_t row)
{
	double bytes = number_at(table, row, "bytes");
	const char *kind = text_at(table, row, "kind") ?: "";

	object->site = text_at(table, row, "site");
	object->caller = text_at(table, row, "caller");
	object->is_allocated = number_at(table, row, "allocations") > 0;
	if (!object->family)
		object->family = family_of_object(
			object->name, text_at(table, row, "function"),
			object->site, profile_text(profile, "command"));
	if (*object->name != '[' &&
	    (!strcmp(kind, "static") || object->is_allocated))
		add_figure(
			object->figures[MEASURE_DATA_SIZE],
			(struct figure){ { bytes, bytes, bytes, "exact" }, 0 });
}

static void load_function(const struct profile *profile,
			  struct subject *function)
{
	function->family = family_of_function(function->name,
					      profile_text(profile, "command"));
	function->site = strstr(function->name, OFFSET_MARK);
}

static void load_ranking(struct loader *loader, const char *key)
{
	const struct table *table = result_find(&loader->profile->result, key);

	for (size_t row = 0; row < rows_of(table); row++) {
		struct subject *subject = subject_called(
			loader, text_at(table, row, "name"), true);

		add_figure(subject->figures[MEASURE_SHARE],
			   share_at(loader, table, row));
		if (loader->kind == SUBJECT_OBJECT)
			load_object(loader->profile, subject, table, row);
		else if (!subject->family)
			load_function(loader->profile, subject);
	}
}

static const char *const level_names[] = { "", "L1", "L2", "L3" };

static bool is_row_of(const struct table *table, size_t row,
		      const char *level_key, struct cache cache)
{
	if (!cache.level)
		return number_at(table, row, "bytes") == cache.bytes;
	return !strcmp(text_at(table, row, level_key) ?: "",
		       level_names[cache.level]);
}

/* Ratios of rows that make one subject are averaged by their accesses. */
static void add_misses(struct subject *subject, size_t cache,
		       const struct table *table, size_t row)
{
	struct figure *misses = &subject->figures[MEASURE_MISSES][cache];
	struct figure *ratio = &subject->figures[MEASURE_MISS_RATIO][cache];
	const struct figure *accesses = subject->figures[MEASURE_ACCESSES];
	double each = 1 / accesses->estimate.value;
	bool is_first = isnan(misses->estimate.value);

	add_figure(misses, figure_at(table, row, "misses."));
	*ratio = is_first ? figure_at(table, row, "miss_ratio.") :
			    product(misses,
				    &(struct figure){
					    { each, each, each, NULL }, 0 });
}

/* Levels, and all that a summary has, come with bounds but no noise. */
static void load_misses(struct loader *loader, size_t cache,
			const char *noise_key, const char *plain_key)
{
	const struct result *result = &loader->profile->result;
	struct cache wanted = loader->caches->all[cache];
	const struct table *table = result_find(result, noise_key);

	if (!table || wanted.level)
		table = result_find(result, plain_key);
	for (size_t row = 0; row < rows_of(table); row++) {
		struct subject *subject;

		if (!is_row_of(table, row, "cache", wanted))
			continue;
		subject = loader->kind == SUBJECT_RUN ?
				  run_of(loader) :
				  subject_called(loader,
						 text_at(table, row, "name"),
						 false);
		if (subject)
			add_misses(subject, cache, table, row);
	}
}

static void load_curve(struct loader *loader, size_t cache, const char *key)
{
	const struct table *table = result_find(&loader->profile->result, key);
	struct subject *run = run_of(loader);
	struct figure *ratio = &run->figures[MEASURE_MISS_RATIO][cache];
	struct cache wanted = loader->caches->all[cache];

	for (size_t row = 0; row < rows_of(table); row++) {
		if (ratio->estimate.method ||
		    !is_row_of(table, row, "name", wanted))
			continue;
		*ratio = figure_at(table, row, "");
		run->figures[MEASURE_MISSES][cache] =
			product(ratio, run->figures[MEASURE_ACCESSES]);
		loader->profile->level_bytes[wanted.level] =
			number_at(table, row, "bytes");
	}
}

static void load_run(struct loader *loader)
{
	const struct table *table = result_find(&loader->profile->result, "");
	struct subject *run = add_subject(loader->subjects, xstrdup(""));
	struct figure *accesses = run->figures[MEASURE_ACCESSES];
	struct figure *size = run->figures[MEASURE_DATA_SIZE];

	run->family = xstrdup("");
	*accesses = figure_at(table, 0, "accesses.");
	*size = figure_at(table, 0, "data_size.");
	set_total_noise(loader->profile);
	for (size_t cache = 0; cache < loader->caches->count; cache++) {
		load_misses(loader, cache, NOISE_OF_RUN, NOISE_OF_RUN);
		load_curve(loader, cache, "miss_ratio");
		load_curve(loader, cache, "caches");
		widen_miss_noise(loader->profile, run, cache);
	}
}

static void load_parts(struct loader *loader, const char *ranking_key,
		       const char *noise_key, const char *misses_key)
{
	struct subjects *parts = loader->subjects;

	load_ranking(loader, ranking_key);
	for (size_t i = 0; i < parts->count; i++) {
		struct figure *share = parts->all[i].figures[MEASURE_SHARE];
		struct figure *whole =
			run_of(loader)->figures[MEASURE_ACCESSES];
		const char *unit = profile_text(loader->profile, "weight_unit");

		if (unit && !strcmp(unit, "accesses"))
			*parts->all[i].figures[MEASURE_ACCESSES] =
				product(share, whole);
	}
	for (size_t cache = 0; cache < loader->caches->count; cache++) {
		load_misses(loader, cache, noise_key, misses_key);
		for (size_t i = 0; i < parts->count; i++)
			widen_miss_noise(loader->profile, &parts->all[i],
					 cache);
	}
	map_clear(&loader->ids);
}

static void load_builds(struct profile *profile, const struct mst_reader *trace)
{
	const struct mst_module *module;

	for (uint32_t id = 0; (module = mst_get_module(trace, id)); id++) {
		/* With no id, it is not known to be the same in any other run. */
		uint64_t hash = module->build_id_size ? 0 : (uintptr_t)profile;

		for (uint32_t i = 0; i < module->build_id_size; i++)
			hash = mix64(hash + module->build_id[i]);
		map_put(&profile->builds, hash, 1);
	}
}

view_set profile_views(void)
{
	return view_by_name("summary") | view_by_name("functions") |
	       view_by_name("objects") | view_by_name("mrc");
}

void profile_load(struct profile *profile, const struct mst_reader *trace,
		  const struct caches *caches)
{
	struct loader loaders[NR_SUBJECT_KINDS];

	profile->window = mst_get_info(trace)->window;
	profile->has_stores =
		mst_get_info(trace)->capabilities & MST_CAN_STORES;
	profile->is_empty = !(profile_number(profile, "seen.accesses") > 0);
	load_builds(profile, trace);
	for (int kind = 0; kind < NR_SUBJECT_KINDS; kind++)
		loaders[kind] = (struct loader){
			profile, caches, &profile->subjects[kind], kind, { 0 }
		};
	load_run(&loaders[SUBJECT_RUN]);
	profile->has_any_cache =
		!isnan(number_at(result_find(&profile->result, NOISE_OF_RUN), 0,
				 "miss_ratio.value"));
	load_parts(&loaders[SUBJECT_FUNCTION], "functions", NOISE_OF_FUNCTIONS,
		   "function_misses");
	load_parts(&loaders[SUBJECT_OBJECT], "objects", NOISE_OF_OBJECTS,
		   "object_misses");
}

void profile_free(struct profile *profile)
{
	for (int kind = 0; kind < NR_SUBJECT_KINDS; kind++) {
		struct subjects *subjects = &profile->subjects[kind];

		for (size_t i = 0; i < subjects->count; i++) {
			free(subjects->all[i].name);
			free(subjects->all[i].family);
		}
		free(subjects->all);
	}
	map_clear(&profile->builds);
	result_free(&profile->result);
}
