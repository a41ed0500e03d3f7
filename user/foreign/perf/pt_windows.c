// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "foreign/perf/pt_sites.h"
#include "foreign/perf/pt_windows.h"
#include "foreign/perf/weight.h"
#include "util/alloc.h"

/* Accesses wait here until their weight is known. A sample has fewer. */
#define HELD_MAX MST_WINDOW_MAX

struct pt_windows {
	struct foreign *in;
	struct pt_sites sites;
	struct pt_totals totals;
	struct map last_tracks; /* by thread */

	/* Of the bytes that are being decoded. */
	struct address_space *space;
	enum mst_unit unit;
	uint64_t period; /* 0: each access stands for itself */
	uint64_t repeated_bytes;

	uint32_t count;
	uint32_t site[HELD_MAX];
	uint64_t addr[HELD_MAX];
	bool follows_gap[HELD_MAX];
};

struct pt_track {
	struct pt_windows *windows;
	struct ptw_decoder *decoder;
	struct ptw_pairing pairing;
	struct pt_owner owner;
	bool after_gap;

	/* One packet is held back, as pt_sites_find() asks. */
	bool has_packet;
	struct ptw_packet packet;
	uint32_t meaning;

	uint8_t *snapshot; /* the last one */
	size_t snapshot_size;
	size_t snapshot_capacity;
};

struct pt_windows *pt_windows_new(struct foreign *in,
				  struct perf_places *places)
{
	struct pt_windows *windows = xcalloc(1, sizeof(*windows));

	windows->in = in;
	windows->sites = (struct pt_sites){ .in = in, .places = places };
	if (!binanlys_load(in, &windows->sites.binanlys))
		return windows;
	pt_windows_free(windows);
	return NULL;
}

void pt_windows_free(struct pt_windows *windows)
{
	if (!windows)
		return;
	pt_sites_free(&windows->sites);
	map_clear(&windows->last_tracks);
	free(windows);
}

const struct pt_totals *pt_windows_totals(const struct pt_windows *windows)
{
	return &windows->totals;
}

static void add_window(struct pt_track *track, uint32_t from, uint32_t to)
{
	struct pt_windows *windows = track->windows;
	struct mst_window window = {
		.space = windows->space->id,
		.pid = track->owner.pid,
		.tid = track->owner.tid,
		.cpu = track->owner.cpu,
		.start_ns = track->owner.time,
		.end_ns = track->owner.time,
		.continues = !windows->follows_gap[from],
		.count = to - from,
		.site = windows->site + from,
		.addr = windows->addr + from,
	};

	perf_weigh(&window, windows->unit,
		   (double)windows->period * window.count / windows->count);
	if (windows->unit == MST_UNIT_ACCESSES && !windows->period)
		window.origin = MST_ORIGIN_COUNTED;
	foreign_add_window(windows->in, &window);
}

static void flush(struct pt_track *track)
{
	struct pt_windows *windows = track->windows;

	for (uint32_t from = 0, to = 1; from < windows->count; to++)
		if (to == windows->count || windows->follows_gap[to]) {
			add_window(track, from, to);
			from = to;
		}
	windows->totals.accesses += windows->count;
	windows->totals.halves += track->pairing.halves;
	windows->totals.unknown += track->pairing.unknown;
	windows->totals.long_strings += track->pairing.long_strings;
	windows->count = 0;
	track->pairing.long_strings = 0;
	track->pairing.halves = track->pairing.unknown = 0;
}

/* From the pairing */

static bool look_up(void *context, uint64_t ip, struct ptw_site *site)
{
	struct pt_track *track = context;

	(void)ip;
	if (track->meaning == MST_NO_ID)
		return false;
	*site = track->windows->sites.meanings[track->meaning].ptw;
	return true;
}

static void take_access(void *context, const struct ptw_access *access)
{
	struct pt_track *track = context;
	struct pt_windows *windows = track->windows;
	const struct pt_meaning *meaning =
		&windows->sites.meanings[access->site];

	windows->totals.raw += meaning->is_raw;
	for (uint32_t i = 0; i < meaning->nr_sites; i++) {
		if (windows->count == HELD_MAX)
			flush(track);
		windows->site[windows->count] = meaning->sites[i];
		windows->addr[windows->count] = access->addr;
		windows->follows_gap[windows->count++] = track->after_gap;
		track->after_gap = false;
	}
}

static void mark_gap(void *track)
{
	((struct pt_track *)track)->after_gap = true;
}

/* From the decoder */

static void release_packet(struct pt_track *track)
{
	if (track->has_packet)
		ptw_pair_packet(&track->pairing, &track->packet);
	track->has_packet = false;
}

static void take_packet(void *context, const struct ptw_packet *packet)
{
	struct pt_track *track = context;
	struct pt_windows *windows = track->windows;
	uint32_t meaning;

	if (packet->offset < windows->repeated_bytes) {
		windows->totals.repeated++;
		return;
	}
	meaning = pt_sites_find(&windows->sites, windows->space, packet->ip);
	release_packet(track);
	track->has_packet = true;
	track->packet = *packet;
	track->meaning = meaning;
}

static void take_gap(void *context)
{
	struct pt_track *track = context;

	release_packet(track);
	ptw_pair_gap(&track->pairing);
}

/* Tracks */

struct pt_track *pt_track_new(struct pt_windows *windows)
{
	struct pt_track *track = xcalloc(1, sizeof(*track));
	struct ptw_handler handler = { take_packet, take_gap, track };

	track->windows = windows;
	track->pairing = (struct ptw_pairing){ .lookup = look_up,
					       .access = take_access,
					       .gap = mark_gap,
					       .context = track };
	track->decoder = ptw_decoder_new(&handler, &windows->totals.counts);
	if (track->decoder)
		return track;
	free(track);
	foreign_fail(
		windows->in,
		"holds Intel PT, which msctl decodes on x86-64 only; run 'msctl import' there and bring its output");
	return NULL;
}

void pt_track_free(struct pt_track *track)
{
	if (!track)
		return;
	ptw_decoder_free(track->decoder);
	free(track->snapshot);
	free(track);
}

/* A thread goes on only where it left off, with no other in between. */
static void begin(struct pt_track *track, const struct pt_owner *owner,
		  enum mst_unit unit, uint64_t period)
{
	struct pt_windows *windows = track->windows;

	if (owner->tid != track->owner.tid ||
	    map_get(&windows->last_tracks, owner->tid) != (uintptr_t)track)
		ptw_pair_gap(&track->pairing);
	map_put(&windows->last_tracks, owner->tid, (uintptr_t)track);
	track->owner = *owner;
	windows->space = perf_places_space(windows->sites.places, owner->pid,
					   owner->time);
	windows->unit = unit;
	windows->period = period;
	track->pairing.elements_left = period ? HELD_MAX / 2 : PTW_ELEMENTS_MAX;
}

void pt_track_feed(struct pt_track *track, const struct pt_owner *owner,
		   struct perf_bytes bytes)
{
	begin(track, owner, MST_UNIT_ACCESSES, 0);
	track->windows->totals.bytes += bytes.size;
	ptw_decoder_feed(track->decoder, bytes.data, bytes.size);
	release_packet(track);
	flush(track);
}

void pt_track_end(struct pt_track *track)
{
	ptw_decoder_end(track->decoder);
	flush(track);
}

void pt_track_lose(struct pt_track *track)
{
	track->windows->totals.holes++;
	pt_track_end(track);
}

void pt_track_snapshot(struct pt_track *track, const struct pt_owner *owner,
		       struct perf_bytes bytes, enum mst_unit unit,
		       uint64_t period)
{
	struct pt_windows *windows = track->windows;

	begin(track, owner, period ? unit : MST_UNIT_UNKNOWN, period);
	windows->totals.bytes += bytes.size;
	windows->repeated_bytes = ptw_overlap(
		track->snapshot, track->snapshot_size, bytes.data, bytes.size);
	ptw_decoder_feed(track->decoder, bytes.data, bytes.size);
	pt_track_end(track);
	windows->repeated_bytes = 0;

	track->snapshot = xgrow(track->snapshot, &track->snapshot_capacity,
				bytes.size + 1, 1);
	track->snapshot_size = bytes.size;
	memcpy(track->snapshot, bytes.data, bytes.size);
}
