// SPDX-License-Identifier: GPL-2.0
#include "patterns/output/output.h"
#include "report/html/plots.h"

#define OFFSETS_MAX 2000
#define FIRST_MAX 129

static json_t *offsets_of(const struct pattern *pattern,
			  const struct pattern_part *part, uint64_t spacing,
			  size_t most)
{
	uint64_t total = pattern->length * pattern->count;
	json_t *offsets = json_array();

	for (uint64_t i = 0; i < total && json_array_size(offsets) < most;
	     i += spacing) {
		uint64_t offset = part->index[i % pattern->length] +
				  i / pattern->length * part->delta;

		json_array_append_new(offsets,
				      json_integer((json_int_t)offset));
	}
	return offsets;
}

static void add_offsets(json_t *object, const struct pattern *pattern,
			const struct pattern_part *part)
{
	/* Odd, so that it does not keep step with a loop over a power of two. */
	uint64_t spacing =
		((pattern->length * pattern->count + OFFSETS_MAX - 1) /
		 OFFSETS_MAX) |
		1;

	json_object_update_new(
		object,
		json_pack("{sI so so}", "spacing", (json_int_t)spacing,
			  "offsets",
			  offsets_of(pattern, part, spacing, OFFSETS_MAX),
			  "first", offsets_of(pattern, part, 1, FIRST_MAX)));
}

json_t *pattern_plots(const struct patterns *found,
		      const struct pattern_options *options)
{
	struct pattern_style style = { .options = options };
	json_t *plots = json_array();

	for (size_t i = 0; i < found->count; i++) {
		const struct pattern *pattern = &found->all[i];
		json_t *plot = pattern_to_json(found, i, &style);
		json_t *parts = json_object_get(plot, "parts");

		for (size_t j = 0; j < pattern->nr_parts; j++)
			add_offsets(json_array_get(parts, j), pattern,
				    &pattern->parts[j]);
		json_array_append_new(plots, plot);
	}
	return plots;
}
