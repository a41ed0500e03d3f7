// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "foreign/lines.h"
#include "foreign/memgaze_config.h"

#define SETTINGS_MAX 100
#define TABLE_ENDING ".binanlys"

/* The trace may have been moved or packed since. */
static bool is_named_by(const char *trace, struct span path)
{
	const char *slash = memrchr(path.at, '/', span_size(path));

	if (slash)
		path.at = slash + 1;
	return span_size(path) &&
	       !strncmp(basename(trace), path.at, span_size(path));
}

/* MemGaze ran in the folder above. */
static void take_table(struct memgaze_config *config, struct span path)
{
	if (span_contains(path, TABLE_ENDING))
		snprintf(config->binanlys, sizeof(config->binanlys), "%s%.*s",
			 *path.at == '/' ? "" : "../", (int)span_size(path),
			 path.at);
}

void memgaze_config_read(struct foreign *in, struct memgaze_config *config)
{
	bool is_of_this_run = false, counts_accesses = false;
	struct span line, key;
	struct stream *stream;
	struct lines lines;
	const char *name;

	*config = (struct memgaze_config){ 0 };
	stream = foreign_open_near(in, "memgaze.config", &name);
	if (!stream)
		return;
	lines_begin(&lines, stream);
	while (lines.number < SETTINGS_MAX && lines_next(&lines, &line)) {
		struct span value;

		span_split(line, &key, 1);
		value = span_trim((struct span){ key.end, line.end });
		if (span_is(key, "-t") || span_is(key, "-data"))
			is_of_this_run |= is_named_by(in->path, value);
		else if (span_is(key, "-m"))
			counts_accesses = span_skip(&value, "pt-load");
		else if (span_is(key, "-p"))
			span_decimal(value, &config->period);
		else if (span_is(key, "-l"))
			take_table(config, value);
	}
	stream_close(stream);
	if (!is_of_this_run)
		*config = (struct memgaze_config){ 0 };
	if (!counts_accesses)
		config->period = 0;
}
