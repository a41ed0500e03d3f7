// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/census.h"
#include "analysis/dependence.h"
#include "patterns/choose.h"
#include "patterns/sift.h"
#include "patterns/tumbler.h"
#include "util/alloc.h"

/* Following registers is slow, and a few windows settle what feeds what. */
#define VOTES_ENOUGH 1024
#define POLLS_MAX 64

#define TRAY_SIZE 256

/* Collects a site's accesses in one sample, which are then handled in runs. */
struct tray {
	uint64_t seat;
	uint32_t size;
	uint32_t count;
	uint32_t nr_windows;
	uint32_t nr_taken; /* out of it, so far */
	uint32_t site;
	struct track *track;
	uint64_t addr[1 + TRAY_SIZE]; /* after the one before them */
};

struct lane {
	uint64_t window;
	struct track **tracks; /* by site */
	size_t nr_sites;
};

struct extraction {
	const struct mst_reader *trace;
	const struct pattern_options *options;
	struct sieve *sieve;
	struct census census;
	struct dependence *dependence;
	struct pool pool;
	struct lane lanes[LANES_MAX];
	uint64_t time; /* accesses so far */
	bool has_names;
	bool has_code;

	struct map places; /* of code, hashed, to instructions */
	struct instruction **all;
	size_t count;
	size_t capacity;
	size_t nr_sites;

	struct tray **tray_of; /* by site; NULL between samples */
	size_t tray_of_capacity;
	size_t nr_trays; /* in use */
	struct tray *trays[MST_WINDOW_MAX];
};

struct extraction *extraction_begin(const struct mst_reader *trace,
				    const struct pattern_options *options)
{
	struct extraction *extraction = xcalloc(1, sizeof(*extraction));

	extraction->trace = trace;
	extraction->options = extraction->pool.options = options;
	extraction->sieve = sieve_new(trace, &options->filter, NULL);
	extraction->dependence = dependence_new(trace);
	for (int i = 0; i < LANES_MAX; i++)
		extraction->lanes[i].window = TUMBLER_TURN;
	return extraction;
}

/* A replay has elements of 1 to 64 bytes, in powers of two. */
static unsigned int element_shift(uint32_t size)
{
	unsigned int shift = 0;

	while (shift < LINE_SHIFT && 1U << shift < (size ?: SPATTER_ELEMENT))
		shift++;
	return shift;
}

static struct instruction *add_instruction(struct extraction *extraction,
					   const struct mst_site *site)
{
	const struct mst_module *module =
		mst_get_module(extraction->trace, site->module);
	struct instruction *instruction = xcalloc(1, sizeof(*instruction));

	instruction->candidate.site = site;
	instruction->candidate.module = module ? module->path : NULL;
	instruction->candidate.shift = element_shift(site->size);
	steps_init(&instruction->candidate.steps,
		   extraction->options->far_step);
	extraction->has_names |= site->function || site->line;
	extraction->all = xgrow(extraction->all, &extraction->capacity,
				extraction->count + 1, sizeof(void *));
	return extraction->all[extraction->count++] = instruction;
}

/* Processes load one file at different addresses. */
static uint64_t place_of(const struct mst_site *site)
{
	return site->module == MST_NO_ID ? site->ip : site->offset;
}

static bool is_same_access(const struct mst_site *a, const struct mst_site *b)
{
	return a->module == b->module && place_of(a) == place_of(b) &&
	       a->kind == b->kind && a->size == b->size;
}

static struct instruction *find_instruction(struct extraction *extraction,
					    const struct mst_site *site)
{
	uint64_t key = place_of(site) ^ mix64((uint64_t)site->module << 32 ^
					      site->size << 1 ^ site->kind);
	struct instruction *found;

	while ((found = (void *)map_get(&extraction->places, key)) &&
	       !is_same_access(found->candidate.site, site))
		key++;
	if (!found) {
		found = add_instruction(extraction, site);
		map_put(&extraction->places, key, (uintptr_t)found);
	}
	return found;
}

static struct track *find_track(struct extraction *extraction, uint32_t lane,
				uint32_t id)
{
	const struct mst_site *site = mst_get_site(extraction->trace, id);
	struct instruction *instruction = find_instruction(extraction, site);
	struct track **at = &instruction->tracks, *track;

	while (*at && (*at)->lane < lane)
		at = &(*at)->next;
	if (*at && (*at)->lane == lane)
		return *at;
	track = xcalloc(1, sizeof(*track));
	track->instruction = instruction;
	track->kind = site->kind == MST_LOAD ? MST_LOAD : MST_STORE;
	track->lane = lane;
	track->next = *at;
	trail_begin(&track->trail, &extraction->pool, &instruction->candidate);
	return *at = track;
}

static void begin_piece(struct extraction *extraction, struct track *track,
			const struct sample *sample, uint32_t at)
{
	struct piece piece = { .stretch = sample->stretch,
			       .time = extraction->time + at };

	while (at + piece.lanes < sample->count &&
	       sample->site[at + piece.lanes] == sample->site[at])
		piece.lanes++;
	trail_add_piece(&track->trail, &extraction->pool, piece);
}

/* For the site of access @at, which is its first in the sample. */
static __attribute__((noinline)) struct tray *
take_tray(struct extraction *extraction, const struct sample *sample,
	  uint32_t at)
{
	uint32_t id = sample->site[at], number = sample->thread % LANES_MAX;
	struct tray **place = &extraction->trays[extraction->nr_trays++], *tray;
	struct track **track = &extraction->lanes[number].tracks[id];

	if (!*track)
		*track = find_track(extraction, number, id);
	if (!*place)
		*place = xreallocarray(NULL, 1, sizeof(*tray));
	tray = *place;
	tray->track = *track;
	tray->site = id;
	tray->seat = tray->track->seat;
	tray->size =
		MIN(tray->track->trail.candidate->site->size ?: SPATTER_ELEMENT,
		    TUMBLER_SIZE_MAX);
	tray->count = tray->nr_windows = tray->nr_taken = 0;
	if (tray->track->stretch != sample->stretch)
		begin_piece(extraction, tray->track, sample, at);
	return extraction->tray_of[id] = tray;
}

static __attribute__((noinline)) void
empty_tray(struct extraction *extraction, struct tray *tray, uint64_t stretch)
{
	struct track *track = tray->track;
	struct candidate *candidate = &track->instruction->candidate;
	bool after_gap = track->stretch != stretch;

	tray->addr[0] = track->last;
	steps_add(&candidate->steps, tray->addr + after_gap,
		  tray->count + 1 - after_gap, candidate->shift);
	trail_add(&track->trail, &extraction->pool, tray->addr + 1,
		  tray->count);
	track->last = tray->addr[tray->count];
	track->stretch = stretch;
	tray->nr_taken += tray->count;
	tray->count = 0;
}

static __attribute__((noinline)) void
add_accesses(struct extraction *extraction, struct lane *lane,
	     const struct sample *sample)
{
	const uint32_t vector_bytes = extraction->options->vector_bytes;
	const uint32_t *site = sample->site, count = sample->count;
	struct tray *const *tray_of = extraction->tray_of;
	const uint64_t *addr = sample->addr;
	uint64_t window = lane->window;

	for (uint32_t i = 0; i < count; i++) {
		struct tray *tray = tray_of[site[i]];

		if (__builtin_expect(!tray, 0))
			tray = take_tray(extraction, sample, i);
		tray->nr_windows += tumbler_add(&window, &tray->seat,
						tray->size, vector_bytes);
		tray->addr[++tray->count] = addr[i];
		if (__builtin_expect(tray->count == TRAY_SIZE, 0))
			empty_tray(extraction, tray, sample->stretch);
	}
	lane->window = window;
	extraction->time += count;
}

/* Returns whether an instruction of the sample wants to know its feeders. */
static bool settle(struct extraction *extraction, const struct sample *sample)
{
	bool wants_poll = false;

	while (extraction->nr_trays) {
		struct tray *tray = extraction->trays[--extraction->nr_trays];
		struct instruction *instruction = tray->track->instruction;
		struct candidate *candidate = &instruction->candidate;

		empty_tray(extraction, tray, sample->stretch);
		extraction->tray_of[tray->site] = NULL;
		tray->track->seat = tray->seat;
		candidate->seen += tray->nr_taken;
		candidate->score += tray->nr_windows * sample->weight;
		tally_add(&instruction->tally, sample, tray->nr_taken,
			  sample->count + sample->implied);
		if (sample->window->path_length &&
		    instruction->nr_votes < VOTES_ENOUGH &&
		    instruction->nr_polls < POLLS_MAX &&
		    2 * candidate->seen >= extraction->options->min_instances &&
		    sift_steps(&candidate->steps, extraction->options) ==
			    DROP_NONE) {
			instruction->nr_polls++;
			wants_poll = true;
		}
	}
	return wants_poll;
}

static void vote(struct poll *poll, const struct lane *lane, feeder load)
{
	struct track *track = load ? lane->tracks[feeder_site(load)] : NULL;
	struct instruction *choice = track ? track->instruction : NULL;

	if (!poll->lead)
		poll->leader = choice;
	poll->lead += poll->leader == choice ? 1 : -1;
}

static void poll_feeders(struct extraction *extraction, const struct lane *lane,
			 const struct sample *sample)
{
	struct mst_window alone = *sample->window;
	const struct fed *fed;

	/* Most windows are passed over, so nothing may carry from one. */
	alone.continues = false;
	alone.end = MST_CAUSE_EXIT;
	fed = dependence_add(extraction->dependence, &alone, 0);
	for (uint32_t i = 0; fed && i < sample->count; i++) {
		struct instruction *instruction =
			lane->tracks[sample->site[i]]->instruction;
		uint32_t index = sample->index ? sample->index[i] : i;

		if (instruction->nr_votes == VOTES_ENOUGH)
			continue;
		instruction->nr_votes++;
		vote(&instruction->address, lane, fed->address[index]);
		vote(&instruction->value, lane, fed->value[index]);
	}
}

static void feed_window(struct extraction *extraction,
			const struct mst_window *window)
{
	struct sample sample = { .window = window };
	struct lane *lane;

	if (!filter_takes_thread(&extraction->options->filter, window->tid))
		return;
	sieve_apply(extraction->sieve, &sample, NULL);
	census_add_window(&extraction->census, &sample);
	if (!sample.count)
		return;
	while (mst_get_site(extraction->trace, extraction->nr_sites))
		extraction->nr_sites++;
	lane = &extraction->lanes[sample.thread % LANES_MAX];
	lane->tracks = xextend(lane->tracks, &lane->nr_sites,
			       extraction->nr_sites, sizeof(void *));
	extraction->tray_of =
		xextend(extraction->tray_of, &extraction->tray_of_capacity,
			extraction->nr_sites, sizeof(void *));
	if (!window->continues)
		lane->window += TUMBLER_TURN;
	add_accesses(extraction, lane, &sample);
	extraction->has_code |= window->path_length > 0;
	if (settle(extraction, &sample) && !extraction->options->no_merge)
		poll_feeders(extraction, lane, &sample);
}

void extraction_feed(struct extraction *extraction,
		     const struct mst_record *record)
{
	if (record->type == MST_RECORD_WINDOW)
		feed_window(extraction, record->window);
	else if (record->type == MST_RECORD_EVENT &&
		 (record->event->type != MST_EVENT_TOTALS ||
		  filter_takes_thread(&extraction->options->filter,
				      record->event->tid)))
		census_add_event(&extraction->census, record->event);
}

static void free_tracks(struct instruction *instruction)
{
	while (instruction->tracks) {
		struct track *track = instruction->tracks;

		instruction->tracks = track->next;
		trail_free(&track->trail);
		free(track);
	}
}

static void extraction_free(struct extraction *extraction)
{
	for (size_t i = 0; i < extraction->count; i++)
		free_tracks(extraction->all[i]);
	for (int i = 0; i < LANES_MAX; i++)
		free(extraction->lanes[i].tracks);
	for (size_t i = 0; i < MST_WINDOW_MAX && extraction->trays[i]; i++)
		free(extraction->trays[i]);
	free(extraction->tray_of);
	dependence_free(extraction->dependence);
	census_free(&extraction->census);
	sieve_free(extraction->sieve);
	map_clear(&extraction->places);
	free(extraction->all);
	free(extraction);
}

void extraction_finish(struct extraction *extraction, struct patterns *found)
{
	struct census *census = &extraction->census;

	census->complete = mst_is_complete(extraction->trace);
	census->filtered = sieve_can_drop(extraction->sieve);
	*found = (struct patterns){
		.seen = census->kept.seen - census->nr_implied,
		.share_of = census_share_of(census),
		.is_sampled = census->all.seen && !census_saw_all(census),
		.has_names = extraction->has_names,
		.has_code = extraction->has_code,
	};
	for (size_t i = 0; i < extraction->count; i++) {
		struct instruction *instruction = extraction->all[i];
		struct candidate *candidate = &instruction->candidate;

		candidate->share =
			share_estimate(&instruction->tally, &census->kept,
				       census_doubt(census));
		candidate->drop =
			sift(candidate, extraction->options, found->has_names);
	}
	choose_patterns(extraction->all, extraction->count, extraction->options,
			found);
	extraction_free(extraction);
}
