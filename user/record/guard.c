// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "record/guard.h"
#include "symbol/ranges.h"
#include "util/alloc.h"
#include "util/order.h"

void guards_init(struct guards *guards, const struct source_request *request)
{
	*guards = (struct guards){
		.request = request,
		.found = xcalloc(request->nr_functions, sizeof(bool)),
	};
}

void guards_finish(struct guards *guards, struct sink *sink)
{
	const struct source_request *request = guards->request;

	for (size_t i = 0; i < request->nr_functions; i++)
		if (guards->has_searched && !guards->found[i])
			sink_warn(
				sink,
				"no function named '%s' in the code that ran: check the name in a report of the whole program",
				request->functions[i]);
	free(guards->found);
}

static void merge_ranges(struct guarded_code *code)
{
	struct symbol_range *last = code->ranges;

	symbol_sort_ranges(code->ranges, code->count);
	for (size_t i = 1; i < code->count; i++) {
		const struct symbol_range *range = &code->ranges[i];

		if (range->start >= last->end)
			*++last = *range;
		else if (range->end > last->end)
			last->end = range->end;
	}
	code->count = last + 1 - code->ranges;
}

struct guarded_code guards_search(struct guards *guards,
				  struct symbol_file *file)
{
	const struct source_request *request = guards->request;
	struct guarded_code code = { 0 };

	guards->has_searched = true;
	for (size_t i = 0; i < request->nr_functions; i++) {
		struct symbol_range *ranges = NULL;
		size_t count = symbol_find_function(file, request->functions[i],
						    &ranges);

		if (count) {
			guards->found[i] = true;
			code.ranges =
				xreallocarray(code.ranges, code.count + count,
					      sizeof(*ranges));
			memcpy(code.ranges + code.count, ranges,
			       count * sizeof(*ranges));
			code.count += count;
		}
		free(ranges);
	}
	if (code.count)
		merge_ranges(&code);
	return code;
}

bool guards_found_all(const struct guards *guards)
{
	return !memchr(guards->found, false, guards->request->nr_functions);
}

const struct symbol_range *guarded_range_at(const struct guarded_code *code,
					    uint64_t offset)
{
	size_t at = FIRST_WHERE(i, code->count, code->ranges[i].end > offset);

	if (at == code->count || code->ranges[at].start > offset)
		return NULL;
	return &code->ranges[at];
}
