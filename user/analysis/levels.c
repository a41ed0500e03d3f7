// SPDX-License-Identifier: GPL-2.0
#include "analysis/levels.h"

static const struct column level_columns[] = {
	{ "L1", NULL, STYLE_NUMBER },	{ "LFB", NULL, STYLE_NUMBER },
	{ "L2", NULL, STYLE_NUMBER },	{ "L3", NULL, STYLE_NUMBER },
	{ "DRAM", NULL, STYLE_NUMBER }, { "remote", NULL, STYLE_NUMBER },
};

static const struct layout level_layout = {
	.key = "levels",
	.shape = SHAPE_RECORD,
	.audience = FOR_CSV | FOR_JSON,
	COLUMNS(level_columns),
};

static const struct layout no_level_layout = {
	.key = "levels",
	.shape = SHAPE_NULL,
	.audience = FOR_JSON,
};

void levels_add(struct levels *levels, const struct sample *sample)
{
	for (uint32_t i = 0; sample->level && i < sample->count; i++) {
		uint32_t level = sample->level[i];

		if (level != MST_LEVEL_UNKNOWN && level < NR_LEVELS) {
			levels->served[level]++;
			levels->nr_served++;
		}
	}
	for (uint32_t i = 0; sample->latency && i < sample->count; i++) {
		levels->cycles += sample->latency[i];
		levels->nr_timed += sample->latency[i] > 0;
	}
}

void levels_finish(const struct levels *levels, struct result *result)
{
	struct table *table = result_add_table(
		result, levels->nr_served ? &level_layout : &no_level_layout);

	for (int i = MST_LEVEL_L1; levels->nr_served && i < NR_LEVELS; i++)
		table_add_count(table, levels->served[i]);
}
