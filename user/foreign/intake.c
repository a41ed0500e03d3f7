// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "foreign/intake.h"
#include "trace/feed.h"
#include "util/alloc.h"
#include "util/room.h"

/* So many sites are taken on any machine: about 400 MiB of tables. */
#define SITES_ANYWHERE (1U << 21)
/* Each process has its own addresses, so a whole build can come near. */
#define SITES_MAX (1U << 24)
#define ROOM_FOR_A_SITE 512
/* Of all the text that is kept. */
#define NAMES_MAX (256U << 20)

/* Slots are used again, with the room that they have grown. */
struct pending {
	struct mst_record record;
	union {
		struct mst_window window;
		struct mst_event event;
	};
	char *room; /* for columns and strings */
	size_t capacity;
};

__attribute__((format(printf, 3, 0))) static void
compose(const struct intake *intake, char text[INTAKE_MESSAGE_SIZE],
	const char *format, va_list args)
{
	int used = intake->file ? sprintf(text, "%.255s: ", intake->file) : 0;

	vsnprintf(text + used, INTAKE_MESSAGE_SIZE - used, format, args);
}

int foreign_fail(struct foreign *in, const char *format, ...)
{
	struct intake *intake = intake_of(in);
	va_list args;

	if (intake->error)
		return intake->error;
	va_start(args, format);
	compose(intake, intake->message, format, args);
	va_end(args);
	intake->error = -EBADMSG;
	return intake->error;
}

bool foreign_are_too_many(struct foreign *in, size_t nr_sites)
{
	struct intake *intake = intake_of(in);

	if (nr_sites <= SITES_ANYWHERE)
		return false;
	if (!intake->sites_max) {
		uint64_t host = memory_of_host(), own = memory_of_process();

		intake->sites_max =
			MIN(MIN(host, own) / ROOM_FOR_A_SITE, SITES_MAX);
	}
	return nr_sites > intake->sites_max;
}

int foreign_error(struct foreign *in)
{
	return intake_of(in)->error;
}

int foreign_cut(struct foreign *in, const char *format, ...)
{
	struct intake *intake = intake_of(in);
	va_list args;

	if (intake->error || intake->cut)
		return 0;
	va_start(args, format);
	compose(intake, intake->message, format, args);
	va_end(args);
	intake->cut = true;
	return 0;
}

void foreign_warn(struct foreign *in, const char *format, ...)
{
	const struct foreign_options *options = &intake_of(in)->options;
	char text[INTAKE_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	compose(intake_of(in), text, format, args);
	va_end(args);
	if (options->warn)
		options->warn(options->context, text);
}

static void check_memory(struct foreign *in, bool sufficed)
{
	if (!sufficed)
		foreign_fail(in, "out of memory; free some and try again");
}

/* The copy has a zero byte after it. */
static void *keep(struct foreign *in, const void *bytes, size_t size)
{
	struct intake *intake = intake_of(in);
	void *copy = xcalloc(size + 1, 1);

	intake->kept = xgrow(intake->kept, &intake->kept_capacity,
			     intake->nr_kept + 1, sizeof(*intake->kept));
	intake->kept[intake->nr_kept++] = copy;
	return size ? memcpy(copy, bytes, size) : copy;
}

const char *foreign_keep_part(struct foreign *in, const char *text, size_t size)
{
	struct intake *intake = intake_of(in);

	intake->names_size += size;
	if (intake->names_size <= NAMES_MAX)
		return keep(in, text, size);
	foreign_fail(
		in,
		"more than %u MiB of names, which no program has; check that it is a trace of this format",
		NAMES_MAX >> 20);
	return "";
}

const char *foreign_keep(struct foreign *in, const char *text)
{
	return text ? foreign_keep_part(in, text, strlen(text)) : NULL;
}

uint32_t foreign_add_module(struct foreign *in, const struct mst_module *module,
			    struct symbol_file *file)
{
	struct intake *intake = intake_of(in);
	struct mst_module copy = {
		.path = foreign_keep(in, module->path),
		.build_id = keep(in, module->build_id, module->build_id_size),
		.build_id_size = module->build_id_size,
	};

	check_memory(in, !mst_define_module(intake->reader, &copy));
	intake->files = xgrow(intake->files, &intake->files_capacity,
			      intake->nr_modules + 1, sizeof(void *));
	intake->files[intake->nr_modules] = file;
	return intake->nr_modules++;
}

static void name_site(struct foreign *in, struct symbol_file *file,
		      struct mst_site *site)
{
	struct mst_frame frames[SYMBOL_MAX_FRAMES];

	site->nr_callers = symbol_resolve(file, site->offset, frames) - 1;
	if (site->nr_callers)
		site->callers = keep(in, frames + 1,
				     site->nr_callers * sizeof(*frames));
	site->function = frames[0].function;
	site->file = frames[0].file;
	site->line = frames[0].line;
}

static void define_site(struct foreign *in, const struct foreign_site *from)
{
	struct intake *intake = intake_of(in);
	struct mst_site site = {
		.module = from->module,
		.offset = from->offset,
		.ip = from->ip,
		.size = from->size,
		.kind = from->kind,
		.static_class = from->static_class,
		.implied_loads = from->implied_loads,
	};

	if (!intake->options.without_names &&
	    site.module < intake->nr_modules && intake->files[site.module])
		name_site(in, intake->files[site.module], &site);
	if (!site.function)
		site.function = foreign_keep(in, from->function);
	if (!site.file) {
		site.file = from->file;
		site.line = from->line;
	}
	check_memory(in, !mst_define_site(intake->reader, &site));
}

static bool sites_equal(const struct mst_site *a, const struct foreign_site *b)
{
	return a->module == b->module && a->offset == b->offset &&
	       a->ip == b->ip && a->size == b->size && a->kind == b->kind &&
	       a->static_class == b->static_class &&
	       a->implied_loads == b->implied_loads;
}

uint32_t foreign_add_site(struct foreign *in, const struct foreign_site *site)
{
	struct intake *intake = intake_of(in);
	uint64_t hash = mix64(site->ip ^ mix64(site->offset)) ^
			mix64((uint64_t)site->module << 32 ^ site->size << 1 ^
			      site->kind);
	uint64_t found;

	/* With no address, its name is all that tells a site from another. */
	for (const char *at = site->function; !site->ip && at && *at; at++)
		hash = mix64(hash + (uint8_t)*at);
	while ((found = map_get(&intake->site_ids, hash)) &&
	       !sites_equal(mst_get_site(intake->reader, found - 1), site))
		hash++;
	if (found)
		return found - 1;
	if (foreign_are_too_many(in, intake->site_ids.count + 1))
		foreign_fail(
			in,
			"more than %zu different instructions, the most that fit in memory; check that it is a trace of this format, or read a part of it",
			intake->site_ids.count);
	else
		define_site(in, site);
	if (intake->error)
		return 0;
	map_put(&intake->site_ids, hash, intake->site_ids.count + 1);
	return intake->site_ids.count - 1;
}

/* NULL after a failure, when sites may be undefined. */
static inline struct pending *next_slot(struct intake *intake, size_t room)
{
	size_t known = intake->nr_slots;
	struct pending *slot;

	if (intake->error)
		return NULL;
	if (intake->nr_pending == known) {
		intake->pending = xgrow(intake->pending, &intake->nr_slots,
					known + 1, sizeof(*slot));
		memset(intake->pending + known, 0,
		       (intake->nr_slots - known) * sizeof(*slot));
	}
	slot = &intake->pending[intake->nr_pending++];
	if (room >= slot->capacity)
		slot->room = xgrow(slot->room, &slot->capacity, room + 1, 1);
	return slot;
}

/* Copies to *@at and advances it. NULL stays NULL. */
static inline const void *put(char **at, const void *bytes, size_t size)
{
	if (!bytes)
		return NULL;
	*at += size;
	/* A point's columns are too short to be worth a call. */
	if (size == sizeof(uint32_t))
		return memcpy(*at - size, bytes, sizeof(uint32_t));
	if (size == sizeof(uint64_t))
		return memcpy(*at - size, bytes, sizeof(uint64_t));
	return memcpy(*at - size, bytes, size);
}

void foreign_add_window(struct foreign *in, const struct mst_window *window)
{
	size_t column = window->count * sizeof(uint32_t);
	struct intake *intake = intake_of(in);
	size_t stack = window->stack_depth * sizeof(uint32_t);
	/* Addresses take the room of two columns, and there are five more. */
	struct pending *slot = next_slot(intake, 7 * column + stack);
	char *at;

	if (!slot)
		return;
	if (!intake->has_windows && !in->info.start_ns)
		in->info.start_ns = window->start_ns;
	intake->has_windows = true;
	at = slot->room;
	slot->record.type = MST_RECORD_WINDOW;
	slot->window = *window;
	slot->window.addr = put(&at, window->addr, 2 * column);
	slot->window.site = put(&at, window->site, column);
	slot->window.size = put(&at, window->size, column);
	slot->window.latency = put(&at, window->latency, column);
	slot->window.level = put(&at, window->level, column);
	slot->window.outcome = put(&at, window->outcome, column);
	slot->window.stack = put(&at, window->stack, stack);
}

static void list_strings(struct mst_event *event, const char **strings[2])
{
	if (event->type == MST_EVENT_MAPPING) {
		strings[0] = &event->mapping.path;
	} else if (event->type == MST_EVENT_ALLOCATION) {
		strings[0] = &event->allocation.name;
	} else if (event->type == MST_EVENT_PROCESS) {
		strings[0] = &event->process.host;
		strings[1] = &event->process.command;
	}
}

void foreign_add_event(struct foreign *in, const struct mst_event *event)
{
	const char *none = NULL, **strings[2] = { &none, &none };
	struct mst_event copy = *event;
	struct pending *slot;
	size_t sizes[2];
	char *at;

	list_strings(&copy, strings);
	for (int i = 0; i < 2; i++)
		sizes[i] = *strings[i] ? strlen(*strings[i]) + 1 : 0;
	slot = next_slot(intake_of(in), sizes[0] + sizes[1]);
	if (!slot)
		return;
	at = slot->room;
	for (int i = 0; i < 2; i++)
		*strings[i] = put(&at, *strings[i], sizes[i]);
	slot->record.type = MST_RECORD_EVENT;
	slot->event = copy;
}

const struct mst_record *intake_take(struct intake *intake)
{
	struct pending *slot;

	if (intake->nr_taken == intake->nr_pending) {
		intake->nr_taken = intake->nr_pending = 0;
		return NULL;
	}
	slot = &intake->pending[intake->nr_taken++];
	if (slot->record.type == MST_RECORD_WINDOW)
		slot->record.window = &slot->window;
	else
		slot->record.event = &slot->event;
	return &slot->record;
}

void intake_free(struct intake *intake)
{
	for (size_t i = 0; i < intake->nr_modules; i++)
		symbol_close(intake->files[i]);
	for (size_t i = 0; i < intake->nr_kept; i++)
		free(intake->kept[i]);
	for (size_t i = 0; i < intake->nr_slots; i++)
		free(intake->pending[i].room);
	free(intake->files);
	free(intake->pending);
	map_clear(&intake->site_ids);
	free(intake->kept);
}
