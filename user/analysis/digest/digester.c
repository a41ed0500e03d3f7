// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/digest/digester.h"
#include "analysis/digest/ranks.h"
#include "analysis/pass.h"
#include "analysis/provenance.h"
#include "merge/format/excerpt.h"
#include "util/alloc.h"

/* The processes of one recording that have one rank, or none. */
struct share {
	struct rank_name name;
	struct pass *pass;
};

struct digester {
	const struct mst_reader *trace;
	struct analysis_options options;
	view_set views;
	bool compares_ranks;
	bool takes_all;
	struct digest *digest;
	struct map texts;

	/* Of the recording that is being read. */
	struct excerpt *excerpt; /* NULL unless it lies in a merge */
	struct machine machine;
	struct share *shares;
	size_t capacity;
	struct map by_rank; /* both by host too, and to 1 + an index */
	struct map by_space;
};

struct digester *digester_begin(const struct mst_reader *trace,
				const struct analysis_options *options,
				view_set views, bool takes_all)
{
	struct digester *digester = xcalloc(1, sizeof(*digester));
	view_set ranks = view_by_name("ranks");

	digester->trace = trace;
	digester->options = *options;
	digester->options.is_of_rank = true;
	digester->options.costs = NULL;
	digester->options.named &= views & ~ranks;
	digester->compares_ranks = views & ranks;
	digester->views = (views & ~ranks) | view_by_name("summary");
	if (digester->compares_ranks)
		digester->views |=
			view_by_name("functions") | view_by_name("mrc");
	digester->takes_all = takes_all;
	digester->digest = digest_new(trace);
	return digester;
}

static const struct mst_reader *recording_of(const struct digester *digester)
{
	return digester->excerpt ? excerpt_reader(digester->excerpt) :
				   digester->trace;
}

static uint64_t pair_of(uint32_t host, uint32_t number)
{
	return (uint64_t)host << 32 | number;
}

/* Puts the space of @name in the share of its rank, and returns that. */
static struct share *enrol(struct digester *digester, uint32_t host,
			   struct rank_name name)
{
	const struct mst_reader *recording = recording_of(digester);
	uint64_t key = pair_of(host, name.rank);
	uint64_t found = map_get(&digester->by_rank, key);

	if (!found) {
		found = digester->by_rank.count + 1;
		map_put(&digester->by_rank, key, found);
		digester->shares = xgrow(digester->shares, &digester->capacity,
					 found, sizeof(struct share));
		name.host =
			texts_keep(&digester->texts,
				   name.host ?: mst_get_info(recording)->host);
		digester->shares[found - 1] =
			(struct share){ name, pass_begin(recording,
							 &digester->options,
							 digester->views) };
	}
	map_put(&digester->by_space, pair_of(host, name.space), found);
	return &digester->shares[found - 1];
}

/* NULL if the space is passed over. */
static struct share *share_of(struct digester *digester, uint32_t host,
			      uint32_t space, uint32_t pid)
{
	uint64_t found = map_get(&digester->by_space, pair_of(host, space));

	if (found)
		return &digester->shares[found - 1];
	if (!digester->takes_all)
		return NULL;
	return enrol(digester, host,
		     (struct rank_name){
			     .rank = MST_NO_ID, .space = space, .pid = pid });
}

static struct share *share_of_event(struct digester *digester,
				    const struct mst_event *event)
{
	const struct mst_process *process = &event->process;

	/* A loss may belong to no process. */
	if (!event->pid && event->type == MST_EVENT_LOSS &&
	    digester->by_rank.count)
		return digester->shares;
	if (event->type != MST_EVENT_PROCESS ||
	    (process->rank == MST_NO_ID && !process->host) ||
	    map_get(&digester->by_space, pair_of(event->host, event->space)))
		return share_of(digester, event->host, event->space,
				event->pid);
	return enrol(digester, event->host,
		     (struct rank_name){ .host = process->host,
					 .rank = process->rank,
					 .space = event->space,
					 .pid = event->pid });
}

static void end_recording(struct digester *digester)
{
	for (size_t i = 0; i < digester->by_rank.count; i++) {
		struct digest *own = digest_new(digester->trace);
		const struct share *share = &digester->shares[i];

		pass_digest(share->pass, &digester->machine, own);
		if (digester->compares_ranks)
			digest_add_rank(own, share->name);
		digest_add_digest(digester->digest, own);
		digest_free(own);
	}
	map_clear(&digester->by_rank);
	map_clear(&digester->by_space);
	digester->machine = (struct machine){ 0 };
	excerpt_close(digester->excerpt);
	digester->excerpt = NULL;
}

static void take_mark(struct digester *digester, const struct mst_table *table,
		      const struct recording_mark *mark)
{
	if (mark->is_end && digester->excerpt) {
		/* One that is empty may still be cut. */
		if (!digester->by_rank.count)
			share_of(digester, table->host, table->space, 0);
		excerpt_update(digester->excerpt, mark);
	}
	end_recording(digester);
	if (!mark->is_end)
		digester->excerpt = excerpt_open(digester->trace, mark);
}

static void take_table(struct digester *digester, const struct mst_table *table)
{
	struct recording_mark mark;

	if (recording_mark_read(table, &mark))
		take_mark(digester, table, &mark);
	else if (!digest_add_table(digester->digest, table))
		machine_add_table(&digester->machine, table);
}

void digester_feed(struct digester *digester, const struct mst_record *record)
{
	const struct mst_window *window;
	struct share *share;

	if (record->type == MST_RECORD_TABLE) {
		take_table(digester, record->table);
		return;
	}
	if (digester->excerpt)
		record = excerpt_record(digester->excerpt, record);
	else if (is_merge(digester->trace))
		return;
	if (!record)
		return;
	if (record->type == MST_RECORD_EVENT) {
		share = share_of_event(digester, record->event);
	} else {
		window = record->type == MST_RECORD_WINDOW ?
				 record->window :
				 record->hashed->accesses;
		share = share_of(digester, window->host, window->space,
				 window->pid);
	}
	if (share)
		pass_feed(share->pass, record);
}

struct digest *digester_finish(struct digester *digester)
{
	struct digest *digest = digester->digest;

	end_recording(digester);
	map_free_values(&digester->texts);
	free(digester->shares);
	free(digester);
	return digest;
}
