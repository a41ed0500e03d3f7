// SPDX-License-Identifier: GPL-2.0
#include "patterns/sift.h"
#include "patterns/tumbler.h"

const struct pattern_options default_pattern_options = {
	.vector_bytes = TUMBLER_VECTOR_BYTES,
	.unit_step = 1,
	.symbol = SYMBOL_NEED_FUNCTION,
	.top = 10,
	.min_instances = 1024,
	.min_distances = 6,
	.far_step = 512,
	.far_share = 0.5,
	.max_length = 4 << 20,
	.memory = 256 << 20,
};

enum drop sift_steps(const struct steps *steps,
		     const struct pattern_options *options)
{
	if (!steps->distinct)
		return DROP_NO_STEPS;
	if (steps->longest <= options->unit_step)
		return DROP_UNIT_STEPS;
	if (steps->distinct < options->min_distances &&
	    (double)steps->far <
		    options->far_share * (double)steps_total(steps))
		return DROP_FEW_DISTANCES;
	return DROP_NONE;
}

static bool has_symbol(const struct mst_site *site, enum symbol_need need)
{
	return need == SYMBOL_NEED_NONE || site->line ||
	       (need == SYMBOL_NEED_FUNCTION && site->function);
}

enum drop sift(const struct candidate *candidate,
	       const struct pattern_options *options, bool has_names)
{
	enum drop drop = sift_steps(&candidate->steps, options);

	if (drop == DROP_NO_STEPS || drop == DROP_UNIT_STEPS)
		return drop;
	if (has_names && !has_symbol(candidate->site, options->symbol))
		return DROP_NO_SYMBOL;
	if (candidate->seen < options->min_instances)
		return DROP_FEW_INSTANCES;
	return drop;
}
