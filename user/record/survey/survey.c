// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/survey/layout.h"
#include "record/survey/pages.h"
#include "record/survey/survey.h"
#include "util/alloc.h"
#include "util/clock.h"

/* A process is looked at again when it is a quarter older, within these. */
#define SHORTEST_PAUSE_NS (2 * NS_PER_MS)
#define LONGEST_PAUSE_NS (10 * NS_PER_S)
/* A pause is also this many times the work before it. */
#define PAUSE_FACTOR 50
#define OPEN_TRIES 8
#define ENDED_REMEMBERED 1024
#define PROBES_PER_WINDOW 16
#define SAFE_BELOW_STACK (UINT64_C(1) << 20)

struct subject {
	struct subject *next;
	struct proc_layout layout;
	uint64_t first_ns;
	uint64_t due_ns;
	uint64_t refresh_ns; /* no window causes a refresh before this */
	struct map digests; /* of each mapping's runs, by its start */
};

struct survey {
	struct sink_observer observer;
	struct sink *sink;
	bool tells_mappings;
	pthread_t thread;

	/* Taken first: for the digests, and to keep a subject alive. */
	pthread_mutex_t scan_lock;
	/* For the rest. Windows wait for it, so pages are read without it. */
	pthread_mutex_t lock;
	pthread_cond_t has_news;
	bool is_stopping;
	struct subject *subjects;
	/* By space: a subject, or how often it could not be opened. */
	struct map spaces;
	size_t spaces_kept; /* when they were last pruned */
};

static struct subject *open_subject(struct survey *survey, uint32_t space,
				    pid_t pid, pid_t tid, uint64_t address)
{
	struct subject *subject = xcalloc(1, sizeof(*subject));
	struct proc_layout *layout = &subject->layout;

	*layout = (struct proc_layout){ survey->sink, space, pid,
					.tells_mappings =
						survey->tells_mappings };
	/* A window may come after an exec, and be of the program before. */
	if (!proc_layout_open(layout, tid) ||
	    (address && !proc_layout_find(layout, address) &&
	     !proc_layout_find(layout, address + SAFE_BELOW_STACK))) {
		proc_layout_close(layout);
		free(subject);
		return NULL;
	}
	proc_layout_refresh(layout);
	proc_layout_find_stack(layout, pid);
	subject->first_ns = now_ns();
	subject->due_ns = subject->first_ns + SHORTEST_PAUSE_NS;
	subject->next = survey->subjects;
	survey->subjects = subject;
	pthread_cond_signal(&survey->has_news);
	return subject;
}

/* No window is so late that its space is far older than @newest, and gone. */
static void prune_spaces(struct survey *survey, uint32_t newest)
{
	struct map kept = { 0 };

	for (size_t i = 0; i < survey->spaces.capacity; i++) {
		const struct map_entry *entry = &survey->spaces.entries[i];

		if (entry->value > OPEN_TRIES ||
		    (entry->value && entry->key + ENDED_REMEMBERED > newest))
			map_put(&kept, entry->key, entry->value);
	}
	map_clear(&survey->spaces);
	survey->spaces = kept;
	survey->spaces_kept = kept.count;
}

/* @address is one that the space has, or 0 if it surely is the current one. */
static struct subject *get_subject(struct survey *survey, uint32_t space,
				   pid_t pid, pid_t tid, uint64_t address)
{
	uint64_t known = map_get(&survey->spaces, space);
	struct subject *subject;

	if (known >= OPEN_TRIES)
		return known == OPEN_TRIES ? NULL : (struct subject *)known;
	if (survey->spaces.count > 2 * survey->spaces_kept + ENDED_REMEMBERED)
		prune_spaces(survey, space);
	subject = open_subject(survey, space, pid, tid, address);
	map_put(&survey->spaces, space,
		subject ? (uintptr_t)subject : known + 1);
	return subject;
}

static void drop_subject(struct survey *survey, struct subject *subject)
{
	struct subject **link = &survey->subjects;

	while (*link != subject)
		link = &(*link)->next;
	*link = subject->next;
	map_put(&survey->spaces, subject->layout.space, OPEN_TRIES);
	proc_layout_close(&subject->layout);
	map_clear(&subject->digests);
	free(subject);
}

static bool shows_new_mapping(const struct subject *subject,
			      const struct mst_window *window)
{
	uint32_t step = window->count / PROBES_PER_WINDOW + 1;

	if (!subject->layout.tells_mappings ||
	    window->end_ns < subject->refresh_ns)
		return false;
	for (uint32_t i = 0; i < window->count; i += step)
		if (!proc_layout_find(&subject->layout, window->addr[i]))
			return true;
	return false;
}

static void see_window(struct sink_observer *observer,
		       const struct mst_window *window)
{
	struct survey *survey = (struct survey *)observer;
	pid_t tid = (pid_t)window->tid;
	struct subject *subject;

	if (!window->count || !window->pid)
		return;
	pthread_mutex_lock(&survey->lock);
	subject = get_subject(survey, window->space, (pid_t)window->pid, tid,
			      window->addr[window->count - 1]);
	if (subject && (proc_layout_lacks_stack(&subject->layout, tid) ||
			shows_new_mapping(subject, window))) {
		uint64_t begun_ns = now_ns();

		proc_layout_refresh(&subject->layout);
		proc_layout_find_stack(&subject->layout, tid);
		subject->refresh_ns =
			begun_ns + PAUSE_FACTOR * (now_ns() - begun_ns);
	}
	pthread_mutex_unlock(&survey->lock);
}

static void scan_range(struct subject *subject, struct mst_resident range)
{
	const struct proc_layout *layout = &subject->layout;
	struct mst_event event = { .type = MST_EVENT_RESIDENT,
				   .space = layout->space,
				   .pid = layout->pid,
				   .tid = layout->pid,
				   .time_ns = now_ns() };
	struct page_runs found;
	uint64_t digest = 0;

	if (!pages_scan(layout->pagemap, range.start, range.end, &found) &&
	    !pages_read(layout->pagemap, range.start, range.end, &found))
		sink_warn(
			layout->sink,
			"a mapping is too large to tell its resident pages before Linux 6.7, so the data size may be too low");
	for (unsigned int i = 0; i < found.count; i++)
		digest = mix64(mix64(digest + found.runs[i].start) +
			       found.runs[i].bytes);
	if (!digest || digest == map_get(&subject->digests, range.start))
		return;
	map_put(&subject->digests, range.start, digest);
	for (unsigned int i = 0; i < found.count; i++) {
		event.resident = found.runs[i];
		sink_add_event(layout->sink, &event);
	}
}

/* Call with both locks, after a refresh. It lets go of one meanwhile. */
static void scan(struct survey *survey, struct subject *subject, uint64_t start,
		 uint64_t end)
{
	const struct proc_layout *layout = &subject->layout;
	struct mst_resident *ranges =
		xcalloc(layout->count + 1, sizeof(*ranges));
	size_t count = 0;

	for (size_t i = 0; i < layout->count; i++) {
		const struct proc_mapping *mapping = &layout->mappings[i];

		ranges[count].start = MAX(mapping->start, start);
		ranges[count].end = MIN(mapping->end, end);
		count += ranges[count].start < ranges[count].end &&
			 mapping_holds_data(mapping);
	}
	pthread_mutex_unlock(&survey->lock);
	for (size_t i = 0; i < count; i++)
		scan_range(subject, ranges[i]);
	free(ranges);
	pthread_mutex_lock(&survey->lock);
}

static void lock_both(struct survey *survey)
{
	pthread_mutex_lock(&survey->scan_lock);
	pthread_mutex_lock(&survey->lock);
}

static void unlock_both(struct survey *survey)
{
	pthread_mutex_unlock(&survey->lock);
	pthread_mutex_unlock(&survey->scan_lock);
}

static void take_residency(struct sink_observer *observer,
			   const struct mst_event *request)
{
	struct survey *survey = (struct survey *)observer;
	uint64_t page = getpagesize(), end = MIN(request->resident.end, -page);
	struct subject *subject;

	lock_both(survey);
	subject = get_subject(survey, request->space, (pid_t)request->pid,
			      (pid_t)request->tid, 0);
	if (subject && proc_layout_refresh(&subject->layout))
		scan(survey, subject, request->resident.start & -page,
		     roundup(end, page));
	unlock_both(survey);
}

static void visit(struct survey *survey, struct subject *subject)
{
	uint64_t pause_ns = (now_ns() - subject->first_ns) / 4;

	if (!proc_layout_refresh(&subject->layout)) {
		drop_subject(survey, subject);
		return;
	}
	proc_layout_find_stacks(&subject->layout);
	/* Most are then of mappings that have gone. */
	if (subject->digests.count >
	    2 * subject->layout.count + ENDED_REMEMBERED)
		map_clear(&subject->digests);
	scan(survey, subject, 0, UINT64_MAX);
	subject->due_ns = now_ns() + MAX(SHORTEST_PAUSE_NS,
					 MIN(pause_ns, LONGEST_PAUSE_NS));
}

static struct subject *most_due(const struct survey *survey)
{
	struct subject *first = survey->subjects;

	for (struct subject *each = first; each; each = each->next)
		if (each->due_ns < first->due_ns)
			first = each;
	return first;
}

/* NULL once the survey stops. */
static struct subject *wait_for_turn(struct survey *survey, uint64_t rested_ns)
{
	struct subject *subject = NULL;

	pthread_mutex_lock(&survey->lock);
	while (!survey->is_stopping) {
		struct subject *next = most_due(survey);
		uint64_t due_ns = next ? MAX(next->due_ns, rested_ns) :
					 now_ns() + LONGEST_PAUSE_NS;
		struct timespec due = ns_to_timespec(due_ns);

		if (due_ns <= now_ns()) {
			subject = next;
			break;
		}
		pthread_cond_clockwait(&survey->has_news, &survey->lock,
				       CLOCK_MONOTONIC, &due);
	}
	pthread_mutex_unlock(&survey->lock);
	return subject;
}

static void *visit_in_turn(void *argument)
{
	struct survey *survey = argument;
	struct subject *subject;
	uint64_t rested_ns = 0;

	while ((subject = wait_for_turn(survey, rested_ns))) {
		uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		lock_both(survey);
		visit(survey, subject);
		unlock_both(survey);
		used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used_ns;
		rested_ns = now_ns() + PAUSE_FACTOR * used_ns;
	}
	return NULL;
}

struct survey *survey_start(struct sink *sink, bool tells_mappings)
{
	struct survey *survey = xcalloc(1, sizeof(*survey));

	*survey = (struct survey){
		.observer = { see_window, .take_residency = take_residency },
		.sink = sink,
		.tells_mappings = tells_mappings,
		.scan_lock = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_news = PTHREAD_COND_INITIALIZER,
	};
	errno = pthread_create(&survey->thread, NULL, visit_in_turn, survey);
	if (errno) {
		free(survey);
		return NULL;
	}
	sink_observe(sink, &survey->observer);
	return survey;
}

void survey_stop(struct survey *survey)
{
	pthread_mutex_lock(&survey->lock);
	survey->is_stopping = true;
	pthread_mutex_unlock(&survey->lock);
	pthread_cond_signal(&survey->has_news);
	pthread_join(survey->thread, NULL);

	lock_both(survey);
	while (survey->subjects) {
		struct subject *subject = survey->subjects;

		if (proc_layout_refresh(&subject->layout))
			scan(survey, subject, 0, UINT64_MAX);
		drop_subject(survey, subject);
	}
	unlock_both(survey);
	map_clear(&survey->spaces);
	free(survey);
}
