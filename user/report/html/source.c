// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "report/html/source.h"
#include "util/json_text.h"

#define HOT_LINES_MAX 300
#define CONTEXT_LINES 3
#define LINE_BYTES_MAX 200
#define FILE_BYTES_MAX (64 << 20)

static size_t nr_hot(const struct table *lines)
{
	size_t count = table_nr_rows(lines);

	return count < HOT_LINES_MAX ? count : HOT_LINES_MAX;
}

static const char *file_of(const struct table *lines, size_t row)
{
	const struct mst_cell *cell = table_get(lines, row, "file");

	return cell->type == MST_CELL_TEXT ? cell->text : "";
}

/* The path comes from the trace, so it may name a device or a FIFO. */
static FILE *open_plain_file(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !status.st_size || status.st_size > FILE_BYTES_MAX)
		return NULL;
	return fopen(path, "re");
}

static bool is_near(const double *hot, size_t count, double line)
{
	for (size_t i = 0; i < count; i++)
		if (line >= hot[i] - CONTEXT_LINES &&
		    line <= hot[i] + CONTEXT_LINES)
			return true;
	return false;
}

static void add_file(json_t *excerpts, const char *path, const double *hot,
		     size_t count)
{
	FILE *file = open_plain_file(path);
	size_t capacity = 0;
	char *text = NULL;

	if (!file)
		return;
	for (int line = 1; getline(&text, &capacity, file) > 0; line++) {
		size_t length = strcspn(text, "\r\n");

		if (!is_near(hot, count, line))
			continue;
		text[length < LINE_BYTES_MAX ? length : LINE_BYTES_MAX] = '\0';
		json_array_append_new(excerpts, json_pack("{so si so}", "file",
							  text_or_null(path),
							  "line", line, "text",
							  text_or_null(text)));
	}
	free(text);
	fclose(file);
}

/* The hot lines in the file of @row; none if an earlier row has that file. */
static size_t find_hot(const struct table *lines, size_t row, double *hot)
{
	size_t count = 0;

	for (size_t i = 0; i < nr_hot(lines); i++) {
		if (strcmp(file_of(lines, i), file_of(lines, row)) != 0)
			continue;
		if (i < row)
			return 0;
		hot[count++] = cell_number(table_get(lines, i, "line"));
	}
	return count;
}

json_t *source_excerpts(const struct table *lines)
{
	json_t *excerpts = json_array();
	double hot[HOT_LINES_MAX];

	for (size_t row = 0; lines && row < nr_hot(lines); row++) {
		size_t count = find_hot(lines, row, hot);

		if (count)
			add_file(excerpts, file_of(lines, row), hot, count);
	}
	return excerpts;
}
