// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "replay/sweep.h"
#include "util/alloc.h"

const char *const axis_names[NR_AXES] = { NULL, "threads", "ranks", "size",
					  "count" };

/* Doubles from @from, and ends on @to. */
static bool add_range(struct sweep *sweep, uint64_t from, uint64_t to,
		      struct failure *failure)
{
	for (;; from = from > to / 2 ? to : 2 * from) {
		if (sweep->count == SWEEP_MAX)
			return refuse(failure, "give %d values at most",
				      SWEEP_MAX);
		sweep->values[sweep->count++] = from;
		if (from == to)
			return true;
	}
}

static bool parse_values(struct sweep *sweep, char *list,
			 uint64_t (*parse_value)(const char *text),
			 struct failure *failure)
{
	while (list) {
		char *last = strsep(&list, ",");
		uint64_t from = parse_value(strsep(&last, ":"));
		uint64_t to = last ? parse_value(last) : from;

		if (!from || to < from || to > INT64_MAX)
			return refuse(
				failure,
				"give values from 1 up, such as 1,2,6 or 1k:4M");
		if (!add_range(sweep, from, to, failure))
			return false;
	}
	return true;
}

bool sweep_parse(struct sweep *sweep, const char *text,
		 uint64_t (*parse_value)(const char *text),
		 struct failure *failure)
{
	char *copy = xstrdup(text), *list = copy;
	const char *name = strsep(&list, "=");
	bool good;

	for (enum axis axis = AXIS_THREADS; axis < NR_AXES; axis++)
		if (!strcasecmp(name, axis_names[axis]))
			sweep->axis = axis;
	if (!sweep->axis)
		good = refuse(failure, "sweep threads, ranks, size or count");
	else if (!list && sweep->axis >= AXIS_SIZE)
		good = refuse(failure, "give its values, such as %s=1k:4M",
			      name);
	else
		good = parse_values(sweep, list, parse_value, failure);
	free(copy);
	return good;
}

bool sweep_limit(struct sweep *sweep, uint64_t most, const char *remedy,
		 struct failure *failure)
{
	for (size_t i = 0; i < sweep->count; i++)
		if (sweep->values[i] > most)
			return refuse(failure,
				      "cannot sweep to %" PRIu64
				      " %s with only %" PRIu64 "; %s",
				      sweep->values[i], axis_names[sweep->axis],
				      most, remedy);
	return sweep->count || add_range(sweep, 1, most, failure);
}
