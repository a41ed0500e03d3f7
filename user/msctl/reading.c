// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "merge/join.h"
#include "msctl/commands.h"
#include "msctl/reading.h"
#include "trace/threads.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/crew.h"
#include "util/words.h"

#define PROGRESS_INTERVAL_NS (250 * NS_PER_MS)
/* So many decode faster than any analysis takes them. Each needs about 15 MB. */
#define CHUNKS_AHEAD_MAX 8

static void erase_progress(struct reading *reading)
{
	if (reading->progress_shown)
		fprintf(stderr, "\r%*s\r", (int)strlen("msctl: reading, 100%"),
			"");
	reading->progress_shown = false;
}

/* @text may quote names from the file. */
static void tell_of(void *reading, const char *file, const char *text)
{
	char *path = name_as_printable(strcmp(file, "-") ? file : "stdin");
	char *printable = name_as_printable(text);

	erase_progress(reading);
	message("%s: %s", path, printable);
	free(printable);
	free(path);
}

static void tell(void *context, const char *text)
{
	tell_of(context, ((struct reading *)context)->path, text);
}

static void explain(struct reading *reading)
{
	tell(reading, mst_message(reading->reader));
}

static bool open_one(struct reading *reading, const char *path,
		     const struct foreign_options *options, bool streams)
{
	struct foreign_options all =
		options ? *options : (struct foreign_options){ 0 };
	bool is_stdin = strcmp(path, "-") == 0;
	struct stat status;

	*reading = (struct reading){ .path = is_stdin ? "stdin" : path };
	all.warn = tell;
	all.context = reading;
	if (foreign_open(path, &all, &reading->reader)) {
		explain(reading);
		mst_close(reading->reader);
		return false;
	}
	/* Bare accesses have no place to say so. */
	if (streams && is_from_model(reading->reader))
		tell(reading, MODEL_NOTICE);
	if (isatty(STDERR_FILENO) && !(streams && isatty(STDOUT_FILENO)) &&
	    !(is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) &&
	    S_ISREG(status.st_mode))
		reading->size = status.st_size;
	reading->next_progress_ns = now_ns() + PROGRESS_INTERVAL_NS;
	return true;
}

bool reading_open(struct reading *reading, const char *path,
		  const struct foreign_options *options, bool streams)
{
	if (!open_one(reading, path, options, streams))
		return false;
	if (!is_summary(reading->reader))
		return true;
	tell(reading,
	     "a summary holds no accesses, and this command needs them; give it the traces");
	reading_close(reading);
	return false;
}

bool reading_open_merge(struct reading *reading, char *const *paths,
			size_t count)
{
	struct stat status;

	*reading = (struct reading){ 0 };
	reading->reader = join_open(
		&(struct join_plan){ paths, count, tell_of, reading });
	for (size_t i = 0; i < count && isatty(STDERR_FILENO); i++)
		if (!stat(paths[i], &status) && S_ISREG(status.st_mode))
			reading->size += status.st_size;
	reading->next_progress_ns = now_ns() + PROGRESS_INTERVAL_NS;
	return reading->reader;
}

bool reading_open_all(struct reading *reading, char *const *paths, size_t count)
{
	return count == 1 ? open_one(reading, *paths, NULL, false) :
			    reading_open_merge(reading, paths, count);
}

struct errand {
	struct job job;
	void (*run)(void *argument);
	void *argument;
	uint64_t cpu_ns;
};

static void run_errand(void *argument)
{
	struct errand *errand = argument;
	uint64_t start_ns = thread_cpu_ns();

	errand->run(errand->argument);
	errand->cpu_ns = thread_cpu_ns() - start_ns;
}

static void *start_errand(void *reading, void (*run)(void *), void *argument)
{
	struct errand *errand = xcalloc(1, sizeof(*errand));

	*errand = (struct errand){
		.job = { .run = run_errand, .argument = errand },
		.run = run,
		.argument = argument,
	};
	crew_post(((struct reading *)reading)->crew, &errand->job);
	return errand;
}

static void finish_errand(void *state, void *ticket)
{
	struct reading *reading = state;
	struct errand *errand = ticket;

	crew_wait(reading->crew, &errand->job);
	reading->decoding_ns += errand->cpu_ns;
	free(errand);
}

void reading_share(struct reading *reading, struct crew *crew)
{
	reading->crew = crew;
	if (crew)
		mst_read_ahead(reading->reader,
			       &(struct mst_helpers){ start_errand,
						      finish_errand, reading,
						      MIN(crew_size(crew) / 2,
							  CHUNKS_AHEAD_MAX) });
}

static void show_progress(struct reading *reading)
{
	uint64_t position = mst_position(reading->reader);

	/* A file that is still being recorded outgrows its size. */
	if (position >= reading->size || now_ns() < reading->next_progress_ns)
		return;
	fprintf(stderr, "\rmsctl: reading, %3.0f%%",
		100 * (double)position / (double)reading->size);
	reading->next_progress_ns = now_ns() + PROGRESS_INTERVAL_NS;
	reading->progress_shown = true;
}

const struct mst_record *reading_next(struct reading *reading)
{
	const struct mst_record *record;
	int result = mst_next(reading->reader, &record);

	if (result > 0) {
		if (reading->size)
			show_progress(reading);
		return record;
	}
	erase_progress(reading);
	reading->failed = result < 0;
	if (!result && reading->path && is_summary(reading->reader) &&
	    !mst_is_complete(reading->reader)) {
		tell(reading, CUT_SUMMARY_MESSAGE);
		reading->failed = true;
	} else if (mst_message(reading->reader)) {
		explain(reading);
	}
	return NULL;
}

void reading_close(struct reading *reading)
{
	erase_progress(reading);
	mst_close(reading->reader);
}
