/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the allocator of a target whose code runs natively. */
#ifndef OBJECTS_WATCHER_H
#define OBJECTS_WATCHER_H

#include "record/source.h"

#define ONLY_MAPPINGS "so heap blocks are known only by their mappings"
#define ALLOCATIONS_LOST                                                       \
	"allocations came faster than they could be read, so some heap blocks lack a name or have an earlier one's"

/* One way to learn of allocations. Its calls never overlap. */
struct heap_feed {
	/* Hands the sink all that has happened; true if that was much. */
	bool (*drain)(struct heap_feed *feed);
	void (*close)(struct heap_feed *feed);
};

struct heap_feed *arena_feed_open(struct arena *arena, struct sink *sink);
/* NULL on failure. */
struct heap_feed *uprobe_feed_open(const struct source_request *request,
				   struct sink *sink,
				   struct source_reason *why);

struct watcher;

/* Whether objects are wanted, and @source does not see allocations itself. */
bool watcher_is_needed(const struct source *source,
		       const struct source_request *request);
/* Before the source starts. If it cannot, it warns and returns NULL. */
struct watcher *watcher_start(const struct source_request *request,
			      struct sink *sink);
/* After the source has stopped. Takes NULL too. */
void watcher_stop(struct watcher *watcher);

#endif
