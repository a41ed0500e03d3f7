// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/code/cells.h"
#include "analysis/places.h"

#define DEFAULT_ROWS 1000
#define NO_PATHS                                                               \
	"This trace does not say which code ran: record with --source burst or --source step."

const struct column absence_column[1] = { { "unavailable", NULL, STYLE_TEXT } };

uint64_t instruction_key(const struct mst_site *site, const char *module)
{
	return hash_text(site->kind, module) +
	       (module ? site->offset : site->ip);
}

uint64_t site_key(const struct mst_reader *trace, const struct mst_site *site)
{
	return instruction_key(site, module_path(trace, site));
}

static struct mst_site place_in(const struct mst_code_block *block,
				uint64_t distance,
				const struct mst_frame *frame)
{
	return (struct mst_site){
		.module = block->module,
		.offset = block->offset + distance,
		.ip = block->ip + distance,
		.function = frame->function,
		.file = frame->file,
		.line = frame->line,
	};
}

struct mst_site block_start(const struct mst_code_block *block)
{
	return place_in(block, 0, &block->first);
}

struct mst_site block_end(const struct mst_code_block *block)
{
	uint64_t distance = 0;

	for (uint32_t i = 0; i + 1 < block->nr_instructions; i++)
		distance += block->instructions[i].length;
	return place_in(block, distance, &block->last);
}

void table_add_place(struct table *table, const struct mst_reader *trace,
		     const struct mst_site *site)
{
	struct rank rank = { .site = site };

	table_add_known(table, site ? site->ip : 0);
	if (site) {
		rank.module = module_path(trace, site);
		rank_add_place(table, &rank);
		rank_add_function(table, &rank);
	} else {
		table_add_null(table);
		table_add_null(table);
	}
	table_add_known(table, site ? site->line : 0);
}

void table_add_executions(struct table *table, const struct census *census,
			  struct estimate share, double weight, uint64_t seen)
{
	struct estimate runs = census_accesses(census);
	double each = weight / census->kept.weight, least = (double)seen;

	if (census->unit != MST_UNIT_ACCESSES) {
		runs = (struct estimate){ NAN, least, NAN, "not counted" };
	} else if (census_saw_all(census)) {
		runs.value = runs.low = least;
		runs.high = isnan(runs.high) ? NAN : least;
	} else {
		runs.value *= share.value * each;
		runs.low = fmax(runs.low * share.low * each, least);
		runs.high *= share.high * each;
		if (runs.value < runs.low)
			runs.value = runs.low;
		if (runs.high < runs.value)
			runs.high = runs.value;
		if (!census->timed)
			runs.method = "scaled up from samples";
	}
	table_add_estimate(table, &runs);
}

int heavier_first(double left, double right, uint64_t left_id,
		  uint64_t right_id)
{
	if (left != right)
		return left > right ? -1 : 1;
	return (left_id > right_id) - (left_id < right_id);
}

size_t rows_wanted(const struct analysis_options *options)
{
	return options->top == SIZE_MAX ? DEFAULT_ROWS : options->top;
}

void result_add_absence(struct result *result, const struct absence *absence)
{
	result_add_table(result, &absence->text)->note = NO_PATHS;
	table_add_text(result_add_table(result, &absence->csv), NO_PATHS);
	result_add_table(result, &absence->json);
}
