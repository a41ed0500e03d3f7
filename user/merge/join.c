// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "foreign/open.h"
#include "merge/format/recording.h"
#include "merge/heading.h"
#include "merge/join.h"
#include "merge/renumber.h"
#include "trace/feed.h"
#include "util/alloc.h"
#include "util/texts.h"

#define OVERLAP_MESSAGE                                                        \
	"begins in the same nanosecond as %s; if one is a copy, merge or summary of the other, leave it out, or it counts twice"

struct source_file {
	struct join *join;
	const char *path;
	struct mst_reader *reader; /* NULL while it is closed */
	bool is_quiet; /* it will be read again, and can warn then */
	bool has_read_ahead;
	int result; /* of mst_next() */
	const struct mst_record *record;
};

enum stage {
	STAGE_CLOSED,
	STAGE_READING,
	STAGE_READ,
};

struct join {
	struct join_plan plan;
	struct source_file *files;
	struct mst_info *infos;
	struct map texts;
	struct mst_info heading;
	struct renumber *renumber;

	size_t current;
	enum stage stage;
	uint64_t bytes_done;
	bool has_cut;
	int error;
	struct mst_table mark;
	struct mst_record mark_record;
};

static void tell(const struct source_file *file, const char *text)
{
	const struct join_plan *plan = &file->join->plan;

	plan->tell(plan->context, file->path, text);
}

static void warn(void *context, const char *text)
{
	const struct source_file *file = context;

	if (!file->is_quiet)
		tell(file, text);
}

static bool open_file(struct source_file *file)
{
	const struct foreign_options options = {
		.warn = warn, .context = file, .without_names = file->is_quiet
	};

	if (foreign_open(file->path, &options, &file->reader)) {
		tell(file, mst_message(file->reader));
		return false;
	}
	/* Other tools' traces give their info with the first record. */
	file->has_read_ahead = !mst_get_info(file->reader)->start_unix_ns;
	if (file->has_read_ahead)
		file->result = mst_next(file->reader, &file->record);
	return true;
}

static void close_file(struct source_file *file)
{
	mst_close(file->reader);
	file->reader = NULL;
	file->is_quiet = false;
}

/*
 * Adds the file with its info, and notes that it has been @seen. A node that went
 * down may leave an empty one, which is passed over unless it @is_needed.
 */
static bool preview(struct join *join, const char *path, bool is_needed,
		    struct map *seen)
{
	size_t i = join->plan.count;
	struct source_file *file = &join->files[i];
	bool is_stdin = !strcmp(path, "-");
	struct stat status = { 0 };

	*file = (struct source_file){ .join = join, .path = path };
	if (!(is_stdin ? fstat(STDIN_FILENO, &status) :
			 stat(file->path, &status))) {
		uint64_t key = mix64(status.st_dev) + status.st_ino;

		if (map_get(seen, key)) {
			tell(file,
			     "given twice, so it would count twice; name each file once");
			return false;
		}
		map_put(seen, key, 1);
	}
	if (!is_needed && S_ISREG(status.st_mode) && !status.st_size) {
		tell(file, "empty, so its part of the run is missing");
		return true;
	}
	join->plan.count++;
	file->is_quiet = !is_stdin &&
			 (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
	if (!open_file(file))
		return false;
	join->infos[i] = *mst_get_info(file->reader);
	info_keep_texts(&join->infos[i], &join->texts);
	if (file->is_quiet)
		close_file(file);
	return true;
}

/* Of what a merge has several, its info has none. */
static bool may_be_one_recording(const struct mst_info *a,
				 const struct mst_info *b)
{
	return (!a->host || !b->host || texts_equal(a->host, b->host)) &&
	       (!a->seed || !b->seed || a->seed == b->seed);
}

/* A copy begins when its trace does, and a merge or summary with its first. */
static void warn_of_overlap(const struct join *join)
{
	struct map starts = { 0 };

	for (size_t i = 0; i < join->plan.count; i++) {
		const struct mst_info *info = &join->infos[i];
		uint64_t found = map_get(&starts, info->start_unix_ns);
		char *text;

		if (!found && info->start_unix_ns)
			map_put(&starts, info->start_unix_ns, i + 1);
		if (!found ||
		    !may_be_one_recording(info, &join->infos[found - 1]))
			continue;
		text = xasprintf(OVERLAP_MESSAGE, join->files[found - 1].path);
		tell(&join->files[i], text);
		free(text);
		break;
	}
	map_clear(&starts);
}

static uint32_t holdings_of(const struct source_file *file)
{
	return mst_get_info(file->reader)->capabilities &
	       (MST_HOLDS_RECORDINGS | MST_HOLDS_SUMS);
}

/* A file that is a merge has such marks already, and a summary needs none. */
static const struct mst_record *mark_of(struct join *join,
					const struct source_file *file)
{
	const struct recording_mark mark = {
		.info = *mst_get_info(file->reader),
		.is_end = join->stage == STAGE_READ,
		.is_complete = join->stage == STAGE_READ &&
			       mst_is_complete(file->reader),
	};

	if (holdings_of(file))
		return NULL;
	schema_free_table(&join->mark);
	join->mark = recording_mark_write(&mark);
	join->mark_record =
		(struct mst_record){ MST_RECORD_TABLE, .table = &join->mark };
	return &join->mark_record;
}

static const struct mst_record *begin_file(struct join *join,
					   struct source_file *file)
{
	if (!file->reader && !open_file(file)) {
		join->error = -EIO;
		return NULL;
	}
	renumber_begin(
		join->renumber, file->reader,
		heading_shift(&join->heading, &join->infos[join->current]));
	join->stage = STAGE_READING;
	return mark_of(join, file);
}

static const struct mst_record *read_file(struct join *join,
					  struct source_file *file)
{
	bool is_cut;

	if (!file->has_read_ahead)
		file->result = mst_next(file->reader, &file->record);
	file->has_read_ahead = false;
	if (file->result > 0)
		return file->record;
	is_cut = !file->result && !mst_is_complete(file->reader);
	join->has_cut |= is_cut;
	join->error = file->result;
	join->stage = STAGE_READ;
	if (is_cut && holdings_of(file) & MST_HOLDS_SUMS) {
		tell(file, CUT_SUMMARY_MESSAGE);
		join->error = -EBADMSG;
	} else if (mst_message(file->reader)) {
		tell(file, mst_message(file->reader));
	}
	return join->error ? NULL : mark_of(join, file);
}

/* NULL if this step gave no record. */
static const struct mst_record *step(struct join *join)
{
	struct source_file *file = &join->files[join->current];

	if (join->stage == STAGE_CLOSED)
		return begin_file(join, file);
	if (join->stage == STAGE_READING)
		return read_file(join, file);
	join->bytes_done += mst_position(file->reader);
	close_file(file);
	join->current++;
	join->stage = STAGE_CLOSED;
	return NULL;
}

static int next(void *state, const struct mst_record **record)
{
	struct join *join = state;

	while (!join->error && join->current < join->plan.count) {
		*record = step(join);
		if (!*record)
			continue;
		join->error = renumber_record(join->renumber, record);
		if (!join->error)
			return 1;
		tell(&join->files[join->current],
		     "one trace cannot hold the code of so many; reduce them in groups with 'msctl merge --summary'");
	}
	*record = NULL;
	return join->error;
}

static struct feed_status status(const void *state)
{
	const struct join *join = state;
	struct feed_status status = {
		.info = &join->heading,
		.position = join->bytes_done,
		.complete = join->current == join->plan.count && !join->has_cut,
	};

	if (join->stage != STAGE_CLOSED)
		status.position +=
			mst_position(join->files[join->current].reader);
	return status;
}

static void close_join(void *state)
{
	struct join *join = state;

	for (size_t i = 0; i < join->plan.count; i++)
		close_file(&join->files[i]);
	renumber_free(join->renumber);
	schema_free_table(&join->mark);
	map_free_values(&join->texts);
	free(join->infos);
	free(join->files);
	free(join);
}

struct mst_reader *join_open(const struct join_plan *plan)
{
	static const struct feed feed = { next, status, close_join };
	struct join *join = xcalloc(1, sizeof(*join));
	struct mst_reader *reader = mst_open_feed(&feed, join);
	struct map seen = { 0 };
	bool ok = true;

	if (!reader)
		out_of_memory();
	join->plan = *plan;
	join->plan.count = 0;
	join->files = xcalloc(plan->count, sizeof(*join->files));
	join->infos = xcalloc(plan->count, sizeof(*join->infos));
	join->renumber = renumber_new(reader);
	for (size_t i = 0; ok && i < plan->count; i++)
		ok = preview(join, plan->paths[i],
			     !join->plan.count && i + 1 == plan->count, &seen);
	map_clear(&seen);
	if (!ok) {
		mst_close(reader);
		return NULL;
	}
	warn_of_overlap(join);
	join->heading = heading_of(join->infos, join->plan.count);
	return reader;
}
