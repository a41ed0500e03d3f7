// SPDX-License-Identifier: GPL-2.0
/*
 * list-objects TRACE
 *
 * Applies a trace's events by brute force, and prints:
 *	touch FUNCTION STORAGE NAME-OR-SITE CALLER	for 2-byte accesses by use_*()
 *	totals SITE CALLER COUNT BYTES
 *	resident START END BYTES
 *	machine NAME VALUE
 */
#include <inttypes.h>
#include <memsamp/trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OBJECTS_MAX 65536

static struct mst_reader *reader;
static struct mst_event live[OBJECTS_MAX], due[OBJECTS_MAX];
static size_t nr_live, nr_due;

static const char *function_of(uint32_t site)
{
	const char *name =
		site == MST_NO_ID ? NULL : mst_get_site(reader, site)->function;

	return name ? name : "-";
}

static bool is_on_top(const struct mst_allocation *object)
{
	return object->storage <= MST_STORAGE_STATIC;
}

static void apply(const struct mst_event *event)
{
	const struct mst_allocation *new = &event->allocation;

	for (size_t i = nr_live; i--;) {
		const struct mst_allocation *old = &live[i].allocation;

		if (live[i].space == event->space &&
		    is_on_top(old) == is_on_top(new) &&
		    old->start < new->start + new->bytes &&new->start <
			    old->start + old->bytes)
			live[i] = live[--nr_live];
	}
	if (!new->freed_ns && nr_live < OBJECTS_MAX)
		live[nr_live++] = *event;
}

static void print_touch(const struct mst_window *window, uint32_t index)
{
	static const char *const kinds[] = { "heap", "static", "stack",
					     "mmap" };
	const char *function = function_of(window->site[index]);
	const struct mst_allocation *best = NULL;
	uint32_t owner = 0;

	if (strncmp(function, "use_", 4) != 0 ||
	    mst_get_site(reader, window->site[index])->size != 2)
		return;
	for (size_t i = 0; i < nr_live; i++) {
		const struct mst_allocation *object = &live[i].allocation;

		if (live[i].space == window->space &&
		    window->addr[index] - object->start < object->bytes &&
		    (!best || is_on_top(object))) {
			best = object;
			owner = live[i].tid;
		}
	}
	if (!best)
		printf("touch %s none - -\n", function);
	else if (best->storage == MST_STORAGE_STACK)
		printf("touch %s stack %s -\n", function,
		       owner == window->tid ? "own" : "other");
	else
		printf("touch %s %s %s %s\n", function, kinds[best->storage],
		       best->name ? best->name : function_of(best->site),
		       function_of(best->caller));
}

static void take_window(const struct mst_window *window)
{
	size_t next = 0;

	for (uint32_t i = 0; i < window->count; i++) {
		while (next < nr_due && due[next].allocation.first_access <= i)
			apply(&due[next++]);
		print_touch(window, i);
	}
	while (next < nr_due)
		apply(&due[next++]);
	nr_due = 0;
}

static void take_event(struct mst_event event)
{
	if (event.type == MST_EVENT_ALLOCATION) {
		if (event.allocation.name)
			event.allocation.name = strdup(event.allocation.name);
		if (!nr_due && !event.allocation.first_access)
			apply(&event);
		else if (nr_due < OBJECTS_MAX)
			due[nr_due++] = event;
	} else if (event.type == MST_EVENT_ALLOCATION_TOTALS) {
		printf("totals %s %s %" PRIu64 " %" PRIu64 "\n",
		       function_of(event.allocation_totals.site),
		       function_of(event.allocation_totals.caller),
		       event.allocation_totals.count,
		       event.allocation_totals.bytes);
	} else if (event.type == MST_EVENT_RESIDENT) {
		printf("resident %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
		       event.resident.start, event.resident.end,
		       event.resident.bytes);
	}
}

int main(int argc, char **argv)
{
	const struct mst_record *record;

	if (argc != 2 || mst_open(argv[1], &reader))
		return 1;
	while (mst_next(reader, &record) > 0)
		if (record->type == MST_RECORD_WINDOW)
			take_window(record->window);
		else if (record->type == MST_RECORD_EVENT)
			take_event(*record->event);
		else if (record->type == MST_RECORD_TABLE)
			for (size_t i = 0; i < record->table->nr_rows; i++)
				printf("%s %s %" PRIu64 "\n",
				       record->table->name,
				       record->table->cells[2 * i].text,
				       record->table->cells[2 * i + 1].u);
	return 0;
}
