// SPDX-License-Identifier: GPL-2.0
/* The patterns that were found, as JSON. */
#include <math.h>
#include <stdlib.h>

#include "patterns/output/names.h"

#define SCHEMA 1
#define PRECISION 9

static const char *const drop_keys[NR_DROPS] = {
	[DROP_NO_STEPS] = "no-steps",
	[DROP_UNIT_STEPS] = "unit-steps",
	[DROP_NO_SYMBOL] = "no-symbol",
	[DROP_FEW_INSTANCES] = "few-instances",
	[DROP_FEW_DISTANCES] = "few-distances",
	[DROP_NOT_TOP] = "not-top",
};

static const char *const fold_keys[] = {
	[FOLD_EXACT] = "exact",
	[FOLD_THREADS] = "threads",
	[FOLD_WINDOWS] = "windows",
};

static const char *const link_keys[] = {
	[LINK_REGISTERS] = "registers", [LINK_ADDRESSES] = "inferred",
	[LINK_UNKNOWN] = "cannot-tell", [LINK_UNFIT] = "no-kernel",
	[LINK_IN_PLACE] = "in-place",	[LINK_CHASE] = "pointer-chase",
};

static json_t *real(double number)
{
	return isfinite(number) ? json_real(number) : json_null();
}

static json_t *whole(uint64_t number)
{
	return json_integer((json_int_t)number);
}

static json_t *bin_end(int64_t end)
{
	return end == INT64_MIN || end == INT64_MAX ? json_null() :
						      json_integer(end);
}

static json_t *bin_to_json(int64_t from, int64_t to, const char *key,
			   json_t *value)
{
	return json_pack("{so so so}", "from", bin_end(from), "to", bin_end(to),
			 key, value);
}

static json_t *steps_to_json(const struct steps *steps, bool with_histogram)
{
	uint64_t total = steps_total(steps);
	json_t *histogram = with_histogram ? json_array() : NULL;

	for (int bin = 0; histogram && bin < STEP_BINS; bin++)
		if (steps->bins[bin])
			json_array_append_new(
				histogram,
				bin_to_json(step_bin_from(bin),
					    step_bin_to(bin), "count",
					    whole(steps->bins[bin])));
	return json_pack(
		"{so so so so so so so*}", "count", whole(total), "distinct",
		whole(steps->distinct), "median",
		total ? whole(steps_median(steps)) : json_null(), "unit",
		real(steps_share(steps, STEP_SIDE_BINS - 1,
				 STEP_SIDE_BINS + 1)),
		"backward", real(steps_share(steps, 0, STEP_SIDE_BINS - 1)),
		"far", real((double)steps->far / (double)total), "histogram",
		histogram);
}

static json_t *locality_to_json(const struct locality *locality)
{
	json_t *reuse;

	if (!(locality->accesses > 0))
		return json_null();
	reuse = json_array();
	for (int bin = 0; bin < REUSE_BINS; bin++)
		if (locality->reuses[bin] > 0)
			json_array_append_new(
				reuse,
				bin_to_json((INT64_C(1) << bin) / 2,
					    bin == REUSE_BINS - 1 ?
						    INT64_MAX :
						    (INT64_C(1) << bin) - 1,
					    "fraction",
					    real(locality_share(locality, bin,
								bin))));
	return json_pack("{so so so so so ss}", "accesses",
			 whole((uint64_t)locality->accesses), "lines",
			 whole((uint64_t)locality->lines), "line_use",
			 real(locality_line_use(locality)), "cold",
			 real(locality->lines / locality->accesses), "reuse",
			 reuse, "method",
			 locality->is_estimate ? "hashed lines" : "exact");
}

static json_t *share_to_json(struct estimate share)
{
	return json_pack("{so so so}", "share", real(share.value), "share_low",
			 real(share.low), "share_high", real(share.high));
}

static json_t *candidate_to_json(const struct candidate *candidate,
				 const struct pattern_style *style)
{
	const struct mst_site *site = candidate->site;
	json_t *object = json_pack(
		"{so ss so so so}", "origin",
		candidate_origin(candidate, style), "kind",
		site->kind == MST_LOAD ? "load" : "store", "size",
		site->size ? whole(site->size) : json_null(), "seen",
		whole(candidate->seen), "score", real(candidate->score));

	json_object_update_new(object, share_to_json(candidate->share));
	json_object_set_new(
		object, "steps",
		steps_to_json(&candidate->steps, candidate->drop == DROP_NONE));
	return object;
}

static json_t *part_to_json(const struct pattern *pattern, size_t number,
			    const struct pattern_style *style)
{
	const struct pattern_part *part = &pattern->parts[number];
	json_t *object = candidate_to_json(part->candidate, style);

	json_object_update_new(
		object,
		json_pack("{ss so so so so s{so so so}}", "role",
			  role_name(pattern, number), "element_size",
			  whole(1U << part->candidate->shift), "delta",
			  whole(part->delta), "span", whole(part->span),
			  "holes_closed", whole(part->nr_holes), "fidelity",
			  "original", locality_to_json(&part->original),
			  "replay", locality_to_json(&part->replay), "spatter",
			  locality_to_json(&part->spatter)));
	return object;
}

json_t *pattern_to_json(const struct patterns *found, size_t number,
			const struct pattern_style *style)
{
	const struct pattern *pattern = &found->all[number];
	char *name = pattern_name(found, number, style);
	json_t *parts = json_array();
	json_t *object = json_pack(
		"{ss ss so so ss? ss? sb}", "name", name, "kernel",
		kernel_name(pattern->kernel), "length", whole(pattern->length),
		"count", whole(pattern->count), "fold",
		fold_keys[pattern->fold], "dependence",
		link_keys[pattern->link], "cut", pattern->is_cut);

	free(name);
	json_object_update_new(object, share_to_json(pattern_share(pattern)));
	for (size_t i = 0; i < pattern->nr_parts; i++)
		json_array_append_new(parts, part_to_json(pattern, i, style));
	json_object_set_new(object, "parts", parts);
	return object;
}

void patterns_as_json(FILE *out, const struct patterns *found,
		      const struct pattern_style *style)
{
	json_t *kept = json_array(), *dropped = json_array(), *root;

	for (size_t i = 0; i < found->count; i++)
		json_array_append_new(kept, pattern_to_json(found, i, style));
	for (size_t i = 0; i < found->nr_candidates; i++) {
		const struct candidate *candidate = found->candidates[i];
		json_t *object;

		if (candidate->drop == DROP_NONE)
			continue;
		object =
			json_pack("{ss}", "reason", drop_keys[candidate->drop]);
		json_object_update_new(object,
				       candidate_to_json(candidate, style));
		json_array_append_new(dropped, object);
	}
	root = json_pack("{si ss? so ss sb sb sb so so}", "schema", SCHEMA,
			 "notice", style->notice, "seen", whole(found->seen),
			 "share_of", found->share_of, "sampled",
			 found->is_sampled, "has_names", found->has_names,
			 "has_code", found->has_code, "patterns", kept,
			 "dropped", dropped);
	json_dumpf(root, out,
		   JSON_INDENT(2) | JSON_ENSURE_ASCII |
			   JSON_REAL_PRECISION(PRECISION));
	fputc('\n', out);
	json_decref(root);
}
