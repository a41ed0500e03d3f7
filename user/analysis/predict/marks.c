// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/predict/marks.h"

static const char *const cache_names[NR_CACHE_LEVELS] = { "L1", "L2", "L3" };
static const char *const tlb_names[NR_TLB_LEVELS] = { "TLB1", "TLB2" };
static const char *const huge_names[NR_TLB_LEVELS] = { "TLB1 huge",
						       "TLB2 huge" };

static void add_mark(struct marks *marks, struct mark mark)
{
	if (mark.cache.bytes != 0)
		marks->all[marks->count++] = mark;
}

static void add_tlbs(struct marks *marks, const char *const *names,
		     const uint64_t *entries, uint64_t page, uint64_t block)
{
	for (int i = 0; page >= block && i < NR_TLB_LEVELS; i++)
		add_mark(
			marks,
			(struct mark){ names[i],
				       { (double)entries[i] * (double)page, 0 },
				       page > block });
}

struct marks marks_of(const struct context *context)
{
	const struct machine *machine = &context->machine;
	uint64_t block = UINT64_C(1) << context->options->block_shift;
	struct marks marks = { 0 };

	if (machine->page_bytes && block >= machine->page_bytes) {
		add_tlbs(&marks, tlb_names, machine->tlb_entries,
			 machine->page_bytes, block);
		add_tlbs(&marks, huge_names, machine->huge_tlb_entries,
			 machine->huge_page_bytes, block);
		return marks;
	}
	for (unsigned int i = 0; i < NR_CACHE_LEVELS; i++)
		add_mark(&marks,
			 (struct mark){
				 .name = cache_names[i],
				 .cache = { (double)machine->cache_bytes[i],
					    i + 1 } });
	return marks;
}

struct marks marks_of_levels(const struct context *context)
{
	struct marks marks = { 0 };

	for (unsigned int i = 0; i < NR_CACHE_LEVELS; i++) {
		double bytes = (double)context->machine.cache_bytes[i];

		add_mark(&marks,
			 (struct mark){
				 .name = cache_names[i],
				 .cache = { bytes > 0 ? bytes : NAN, i + 1 } });
	}
	return marks;
}
