// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "replay/plot.h"
#include "replay/sweep.h"

#define NAME_SIZE 512

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

/* 0 unless a logarithmic axis can show it. */
static double figure_of(const json_t *object, const char *key)
{
	double value = json_number_value(json_object_get(object, key));

	return value > 1e-9 && value < 1e19 ? value : 0;
}

static enum axis axis_of(const json_t *results)
{
	for (enum axis axis = AXIS_THREADS; axis < NR_AXES; axis++)
		if (!strcmp(text_of(results, "sweep"), axis_names[axis]))
			return axis;
	return AXIS_NONE;
}

/* The machine's name, or the file's where that would not tell it apart. */
static const char *label_of(const struct plot_input *inputs, size_t count,
			    size_t n)
{
	const char *machine = text_of(inputs[n].results, "machine");

	for (size_t other = 0; other < count; other++)
		if (other != n &&
		    !strcmp(machine, text_of(inputs[other].results, "machine")))
			return inputs[n].path;
	return *machine ? machine : inputs[n].path;
}

static bool add_entries(struct chart *chart, const struct plot_input *input,
			const char *prefix, struct failure *failure)
{
	const json_t *entries = json_object_get(input->results, "results");
	const char *axis = axis_names[axis_of(input->results)];
	double stream = figure_of(json_object_get(input->results, "stream"),
				  "bandwidth_mb_s");

	if (!axis && !stream)
		return refuse(
			failure,
			"%s has neither a sweep nor a STREAM bandwidth; replay it again with --sweep or --stream",
			input->path);
	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);
		struct chart_point point = {
			axis ? figure_of(entry, axis) : stream,
			figure_of(entry, "bandwidth_mb_s")
		};
		char name[NAME_SIZE];

		if (!point.x || !point.y)
			return refuse(
				failure,
				"%s: result %zu has no usable %s; name what 'msctl replay --json' wrote",
				input->path, i,
				point.x ? "bandwidth_mb_s" : axis);
		snprintf(name, sizeof(name), "%s%s%lld: %s %s", prefix,
			 *prefix ? ", " : "",
			 json_integer_value(json_object_get(entry, "config")),
			 text_of(entry, "kernel"),
			 text_of(entry, *text_of(entry, "name") ? "name" :
								  "generator"));
		chart_add(chart, name, point);
	}
	if (!axis)
		chart->diagonal = "STREAM itself";
	return true;
}

bool plot_results(struct chart *chart, const struct plot_input *inputs,
		  size_t count, struct failure *failure)
{
	static const char *const words[NR_AXES][2] = {
		[AXIS_NONE] = { "Bandwidth against STREAM",
				"STREAM bandwidth (MB/s)" },
		[AXIS_THREADS] = { "Scaling with threads", "threads" },
		[AXIS_RANKS] = { "Scaling with ranks", "MPI ranks" },
		[AXIS_SIZE] = { "Throughput by pattern size",
				"pattern size (indices)" },
		[AXIS_COUNT] = { "Throughput by count", "count (repetitions)" },
	};
	enum axis axis = axis_of(inputs->results);

	*chart = (struct chart){ .title = words[axis][0],
				 .x_label = words[axis][1],
				 .y_label = "bandwidth (MB/s)",
				 .has_binary_x = axis != AXIS_NONE };
	for (size_t n = 0; n < count; n++) {
		const char *label = label_of(inputs, count, n);

		if (axis_of(inputs[n].results) != axis)
			return refuse(
				failure,
				"%s and %s do not sweep the same thing; plot them apart",
				inputs->path, inputs[n].path);
		if (!add_entries(chart, &inputs[n],
				 axis && count > 1 ? label : "", failure))
			return false;
		if (!axis)
			chart_mark(chart, label,
				   figure_of(json_object_get(inputs[n].results,
							     "stream"),
					     "bandwidth_mb_s"));
	}
	return true;
}
