// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/census.h"
#include "analysis/dependence.h"
#include "patterns/choose.h"
#include "patterns/sift.h"
#include "util/alloc.h"

/* Following registers is slow, and a few windows settle what feeds what. */
#define VOTES_ENOUGH 1024
#define POLLS_MAX 64

struct lane {
	struct tumbler tumbler;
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

	size_t nr_touched;
	struct track *touched[MST_WINDOW_MAX]; /* by the current sample */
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
		tumble(&extraction->lanes[i].tumbler);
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
	track->size = site->size ?: SPATTER_ELEMENT;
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
	track->stretch = sample->stretch;
	trail_add_piece(&track->trail, &extraction->pool, piece);
}

static void add_accesses(struct extraction *extraction, struct lane *lane,
			 const struct sample *sample)
{
	uint32_t vector_bytes = extraction->options->vector_bytes;
	const uint64_t *addr = sample->addr, stretch = sample->stretch;
	const uint32_t *site = sample->site, count = sample->count;
	struct tumbler tumbler = lane->tumbler;
	struct track **tracks = lane->tracks;

	for (uint32_t i = 0; i < count; i++) {
		struct track *track = tracks[site[i]];
		struct candidate *candidate;
		uint64_t index;

		if (__builtin_expect(!track, 0))
			track = tracks[site[i]] = find_track(
				extraction, lane - extraction->lanes, site[i]);
		if (__builtin_expect(!track->nr_accesses++, 0))
			extraction->touched[extraction->nr_touched++] = track;
		if (tumbler_is_full(&tumbler, &track->seat, track->kind,
				    vector_bytes))
			tumble(&tumbler);
		track->nr_windows += tumbler_add(&tumbler, &track->seat,
						 track->kind, track->size);

		candidate = &track->instruction->candidate;
		index = addr[i] >> candidate->shift;
		if (__builtin_expect(track->stretch == stretch, 1))
			steps_add(&candidate->steps,
				  (int64_t)(index - track->last));
		else
			begin_piece(extraction, track, sample, i);
		track->last = index;
		trail_add(&track->trail, &extraction->pool, addr[i]);
	}
	lane->tumbler = tumbler;
	extraction->time += count;
}

/* Returns whether an instruction of the sample wants to know its feeders. */
static bool settle(struct extraction *extraction, const struct sample *sample)
{
	bool wants_poll = false;

	while (extraction->nr_touched) {
		struct track *track =
			extraction->touched[--extraction->nr_touched];
		struct instruction *instruction = track->instruction;
		struct candidate *candidate = &instruction->candidate;

		candidate->seen += track->nr_accesses;
		candidate->score += track->nr_windows * sample->weight;
		tally_add(&instruction->tally, sample, track->nr_accesses,
			  sample->count + sample->implied);
		track->nr_accesses = track->nr_windows = 0;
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
	sieve_apply(extraction->sieve, &sample);
	census_add_window(&extraction->census, &sample);
	if (!sample.count)
		return;
	while (mst_get_site(extraction->trace, extraction->nr_sites))
		extraction->nr_sites++;
	lane = &extraction->lanes[sample.thread % LANES_MAX];
	lane->tracks = xextend(lane->tracks, &lane->nr_sites,
			       extraction->nr_sites, sizeof(void *));
	if (!window->continues)
		tumble(&lane->tumbler);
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
