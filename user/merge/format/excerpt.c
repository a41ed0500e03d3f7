// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "merge/format/excerpt.h"
#include "trace/feed.h"
#include "util/alloc.h"

struct excerpt {
	const struct mst_reader *merged;
	struct mst_reader *reader;
	struct recording_mark mark;
	struct map texts;
	uint32_t first_site;
	uint32_t nr_sites;
	uint32_t nr_modules;

	struct mst_record record;
	struct mst_window window;
	struct mst_hashed hashed;
	struct mst_event event;
	uint32_t sites[MST_WINDOW_MAX];
};

static struct feed_status status(const void *state)
{
	const struct excerpt *excerpt = state;

	return (struct feed_status){ .info = &excerpt->mark.info,
				     .complete = excerpt->mark.is_complete };
}

static void close_feed(void *state)
{
	map_free_values(&((struct excerpt *)state)->texts);
	free(state);
}

void excerpt_update(struct excerpt *excerpt, const struct recording_mark *mark)
{
	struct mst_info *info = &excerpt->mark.info;

	excerpt->mark = *mark;
	info_keep_texts(info, &excerpt->texts);
	info->capabilities &= ~(MST_HOLDS_RECORDINGS | MST_HOLDS_SUMS);
	info->start_ns = mst_get_info(excerpt->merged)->start_ns;
}

struct excerpt *excerpt_open(const struct mst_reader *merged,
			     const struct recording_mark *mark)
{
	static const struct feed feed = { NULL, status, close_feed };
	struct excerpt *excerpt = xcalloc(1, sizeof(*excerpt));
	struct mst_reader *reader = mst_open_feed(&feed, excerpt);

	if (!reader)
		out_of_memory();
	excerpt->reader = reader;
	excerpt->merged = merged;
	excerpt->first_site = mark->first_site;
	excerpt_update(excerpt, mark);
	return excerpt;
}

void excerpt_close(struct excerpt *excerpt)
{
	if (excerpt)
		mst_close(excerpt->reader);
}

const struct mst_reader *excerpt_reader(const struct excerpt *excerpt)
{
	return excerpt->reader;
}

/* Not beyond site @last, since a file defines those of later recordings early. */
static void take_definitions(struct excerpt *excerpt, uint32_t last)
{
	const struct mst_reader *merged = excerpt->merged;
	const struct mst_module *module;

	for (; (module = mst_get_module(merged, excerpt->nr_modules));
	     excerpt->nr_modules++)
		if (mst_define_module(excerpt->reader, module))
			out_of_memory();
	for (; excerpt->nr_sites <= last; excerpt->nr_sites++)
		if (mst_define_site(
			    excerpt->reader,
			    mst_get_site(merged, excerpt->first_site +
							 excerpt->nr_sites)))
			out_of_memory();
}

static bool take_site(struct excerpt *excerpt, uint32_t *site)
{
	if (*site == MST_NO_ID)
		return true;
	if (*site < excerpt->first_site)
		return false;
	*site -= excerpt->first_site;
	if (*site >= excerpt->nr_sites)
		take_definitions(excerpt, *site);
	return true;
}

static bool take_window(struct excerpt *excerpt, const struct mst_window *from)
{
	excerpt->window = *from;
	excerpt->window.site = excerpt->sites;
	excerpt->window.path_length = excerpt->window.stack_depth = 0;
	for (uint32_t i = 0; i < from->count; i++) {
		excerpt->sites[i] = from->site[i];
		if (!take_site(excerpt, &excerpt->sites[i]))
			return false;
	}
	return true;
}

static bool take_event(struct excerpt *excerpt, const struct mst_event *from)
{
	struct mst_event *event = &excerpt->event;

	*event = *from;
	if (event->type == MST_EVENT_ALLOCATION)
		return take_site(excerpt, &event->allocation.site) &&
		       take_site(excerpt, &event->allocation.caller);
	if (event->type == MST_EVENT_ALLOCATION_TOTALS)
		return take_site(excerpt, &event->allocation_totals.site) &&
		       take_site(excerpt, &event->allocation_totals.caller);
	return true;
}

const struct mst_record *excerpt_record(struct excerpt *excerpt,
					const struct mst_record *record)
{
	struct mst_record *taken = &excerpt->record;
	bool is_own;

	taken->type = record->type;
	if (record->type == MST_RECORD_WINDOW) {
		is_own = take_window(excerpt, record->window);
		taken->window = &excerpt->window;
	} else if (record->type == MST_RECORD_HASHED) {
		is_own = take_window(excerpt, record->hashed->accesses);
		excerpt->hashed = *record->hashed;
		excerpt->hashed.accesses = &excerpt->window;
		taken->hashed = &excerpt->hashed;
	} else {
		is_own = take_event(excerpt, record->event);
		taken->event = &excerpt->event;
	}
	return is_own ? taken : NULL;
}
