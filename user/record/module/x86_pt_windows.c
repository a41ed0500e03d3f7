// SPDX-License-Identifier: GPL-2.0
/* One record gives several windows if packets are missing from its middle. */
#include "record/module/x86_pt_windows.h"

#include <inttypes.h>
#include <linux/memsamp_pt.h>
#include <stdlib.h>

#include "record/module/x86_pt_lookup.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Threads that share an entry only lose the link between their windows. */
#define NR_ENDINGS 4096

/* Consecutive accesses of the record that is being decoded. */
struct piece {
	size_t first;
	uint32_t count;
	uint64_t implied_loads;
	bool continues;
	enum mst_cause end;
};

/* How a thread's last record ended. */
struct ending {
	uint32_t tid;
	uint32_t cpu;
	uint64_t turn;
	enum memsamp_end end;
	bool is_unbroken; /* all since the thread's last window was traced */
	bool has_base; /* it ended between the two ptwrites of an access */
	uint32_t base_site;
	uint64_t base;
};

struct pt_windows {
	const struct module_feed *feed;
	struct pt_lookup *lookup;
	struct ptw_decoder *decoder;
	struct ptw_pairing pairing;
	struct ptw_counts counts;
	uint64_t told_losses;
	uint64_t loads; /* all that the CPUs' counters saw */
	uint64_t stores;
	bool has_accesses;
	bool has_stores;

	struct mst_window head; /* of the record */
	const struct pt_origin *origin; /* of the last packet */
	uint32_t *site;
	uint64_t *addr;
	size_t site_capacity;
	size_t addr_capacity;
	struct piece *pieces; /* the finished ones */
	size_t nr_pieces;
	size_t pieces_capacity;
	struct piece piece;

	struct ending endings[NR_ENDINGS];
};

static void end_piece(struct pt_windows *self, enum mst_cause end)
{
	struct piece *piece = &self->piece;

	if (!piece->count)
		return;
	piece->end = end;
	self->pieces = xgrow(self->pieces, &self->pieces_capacity,
			     self->nr_pieces + 1, sizeof(*self->pieces));
	self->pieces[self->nr_pieces++] = *piece;
	*piece = (struct piece){ .first = piece->first + piece->count,
				 .continues = true };
}

static void take_gap(void *context)
{
	struct pt_windows *self = context;

	end_piece(self, MST_CAUSE_LOST);
	self->piece.continues = false;
}

static void append(struct pt_windows *self, uint32_t site, uint64_t addr)
{
	size_t at = self->piece.first + self->piece.count;

	if (self->piece.count == MST_WINDOW_MAX)
		end_piece(self, MST_CAUSE_NONE);
	self->site = xgrow(self->site, &self->site_capacity, at + 1,
			   sizeof(*self->site));
	self->addr = xgrow(self->addr, &self->addr_capacity, at + 1,
			   sizeof(*self->addr));
	self->site[at] = site;
	self->addr[at] = addr;
	self->piece.count++;
}

static void take_access(void *context, const struct ptw_access *access)
{
	struct pt_windows *self = context;

	if (self->origin->load != MST_NO_ID) {
		append(self, self->origin->load, access->addr);
		self->piece.implied_loads += access->implied_loads;
	}
	if (self->origin->store != MST_NO_ID) {
		append(self, self->origin->store, access->addr);
		self->has_stores = true;
	}
}

static bool look_up(void *context, uint64_t ip, struct ptw_site *site)
{
	struct pt_windows *self = context;

	if (!self->head.space)
		self->head.space = sideband_locate(self->feed->sideband,
						   self->head.pid, ip)
					   .space;
	self->origin = pt_lookup_find(self->lookup, self->head.pid,
				      self->head.space, ip);
	if (self->origin)
		*site = self->origin->ptwrite;
	return self->origin;
}

void *pt_windows_open(const struct module_feed *feed)
{
	struct pt_windows *self = xcalloc(1, sizeof(*self));
	const struct ptw_handler handler = { ptw_pair_packet, ptw_pair_gap,
					     &self->pairing };

	self->feed = feed;
	self->lookup = pt_lookup_new(feed);
	self->pairing = (struct ptw_pairing){ .lookup = look_up,
					      .access = take_access,
					      .gap = take_gap,
					      .context = self };
	self->decoder = ptw_decoder_new(&handler, &self->counts);
	return self;
}

/* Whether the thread ran no instruction between @last and this record. */
static bool follows(const struct ending *last, const struct mst_window *head,
		    const struct memsamp_pt_window *window)
{
	if (last->tid != head->tid)
		return false;
	if (window->flags & MEMSAMP_PT_FOLLOWS)
		return last->end == MEMSAMP_END_FULL &&
		       last->cpu == head->cpu && last->turn == window->turn;
	return window->flags & MEMSAMP_PT_SWITCHED_IN &&
	       last->end == MEMSAMP_END_SWITCH &&
	       last->turn + 1 == window->turn;
}

static void find_pieces(struct pt_windows *self,
			const struct module_record *record,
			const uint8_t *bytes)
{
	const struct memsamp_pt_window *window = record->data;
	struct ending *last = &self->endings[self->head.tid % NR_ENDINGS];
	struct ptw_pairing *pairing = &self->pairing;
	bool is_next = follows(last, &self->head, window);
	uint64_t flaws = self->counts.cut + self->counts.skipped_bytes;

	self->nr_pieces = 0;
	self->piece =
		(struct piece){ .continues = is_next && last->is_unbroken };
	pairing->has_base = is_next && last->has_base;
	pairing->base_site = last->base_site;
	pairing->base = last->base;
	pairing->elements_left = PTW_ELEMENTS_MAX;
	ptw_decoder_feed(self->decoder, bytes, window->aux_size);
	end_piece(self, self->head.end);

	*last = (struct ending){
		.tid = self->head.tid,
		.cpu = self->head.cpu,
		.turn = window->turn,
		.end = record->head->end,
		.is_unbroken = self->piece.continues,
		.has_base = pairing->has_base,
		.base_site = pairing->base_site,
		.base = pairing->base,
	};
	pairing->has_base = false;
	ptw_decoder_end(self->decoder);
	if (flaws != self->counts.cut + self->counts.skipped_bytes)
		last->end = MEMSAMP_END_LOST;
}

/*
 * The counter also sees code that has no ptwrite. So it only tells for what
 * share of the way tracing was on, by which the accesses are scaled up.
 */
static void add_windows(struct pt_windows *self,
			const struct module_record *record)
{
	const struct memsamp_pt_window *traced = record->data;
	double weight = self->head.weight;
	double scale = traced->traced ? weight / (double)traced->traced : 1;
	double total = 0;

	for (size_t i = 0; i < self->nr_pieces; i++)
		total += (double)(self->pieces[i].count +
				  self->pieces[i].implied_loads);
	for (size_t i = 0; i < self->nr_pieces; i++) {
		const struct piece *piece = &self->pieces[i];
		double accesses = (double)(piece->count + piece->implied_loads);
		struct mst_window window = self->head;

		window.end = piece->end;
		window.continues = piece->continues;
		window.count = piece->count;
		window.site = self->site + piece->first;
		window.addr = self->addr + piece->first;
		if (window.unit == MST_UNIT_ACCESSES) {
			window.weight = accesses * scale;
			window.rate = 1.0 / record->head->ratio;
		} else {
			window.weight = weight * accesses / total;
			window.period_ns = (uint64_t)window.weight;
		}
		sink_add_window(self->feed->sink, &window);
		sink_count_implied(self->feed->sink, piece->implied_loads);
		self->has_accesses = true;
	}
}

static void tell(struct pt_windows *self, struct mst_event event)
{
	event.pid = self->feed->request->pid;
	event.time_ns = now_ns();
	sink_add_event(self->feed->sink, &event);
}

static void tell_losses(struct pt_windows *self)
{
	const struct ptw_counts *counts = &self->counts;
	uint64_t news = counts->overflows + counts->damaged + counts->cut -
			self->told_losses;

	self->told_losses += news;
	if (news)
		tell(self, (struct mst_event){ .type = MST_EVENT_LOSS,
					       .loss.records = news });
}

void pt_windows_decode(void *decoder, const struct module_record *record)
{
	const struct memsamp_pt_window *window = record->data;
	struct pt_windows *self = decoder;
	const uint8_t *bytes = NULL;

	if (record->size >= sizeof(*window))
		bytes = rings_aux(record, window->aux_position,
				  window->aux_size);
	if (!bytes) {
		self->counts.damaged++;
		tell_losses(self);
		return;
	}
	if (record->head->unit == MEMSAMP_UNIT_ACCESSES) {
		self->loads += record->head->weight;
		self->stores += window->stores;
	}
	if (!(window->flags & MEMSAMP_PT_REMAINDER)) {
		self->head = module_window_of(record);
		find_pieces(self, record, bytes);
		add_windows(self, record);
	}
	tell_losses(self);
}

size_t pt_windows_find_guards(void *decoder, uint32_t pid,
			      struct address_range **ranges)
{
	struct pt_windows *self = decoder;

	return pt_lookup_guards(self->lookup, pid, ranges);
}

/*
 * The counters see the whole program, but know nothing of guards. Reports show
 * what the weights leave of the total as a doubt about every share.
 */
static void tell_total(struct pt_windows *self)
{
	const struct source_request *request = self->feed->request;
	struct mst_event event = { .type = MST_EVENT_TOTALS,
				   .totals.origin = MST_ORIGIN_PMU };

	if (request->loads)
		event.totals.accesses += self->loads;
	if (self->has_stores)
		event.totals.accesses += self->stores;
	if (event.totals.accesses && !request->nr_functions)
		tell(self, event);
}

static void tell_doubts(struct pt_windows *self)
{
	const struct ptw_counts *counts = &self->counts;
	struct sink *sink = self->feed->sink;

	if (self->has_accesses && self->head.unit == MST_UNIT_NANOSECONDS)
		sink_warn(
			sink,
			"no load counter could be had, so the weights are times and the actual ratio is unknown; 'msctl doctor' says why");
	if (!counts->packets)
		sink_warn(
			sink,
			"no instrumented code ran during a window; see 'msctl instrument', or try a denser --ratio");
	else if (!self->feed->request->loads && !self->has_stores)
		sink_warn(sink,
			  "no store was seen; see 'msctl instrument --stores'");
	if (self->pairing.unknown)
		sink_warn(
			sink,
			"%" PRIu64
			" ptwrites are left out, as no table of 'msctl instrument' describes them",
			self->pairing.unknown);
	if (self->pairing.long_strings)
		sink_warn(sink, PTW_LONG_STRINGS, self->pairing.long_strings);
	if (getenv("MEMSAMP_STATS"))
		sink_warn(sink,
			  "pt stats: packets=%" PRIu64 " overflows=%" PRIu64
			  " cut=%" PRIu64 " damaged=%" PRIu64,
			  counts->packets, counts->overflows, counts->cut,
			  counts->damaged);
}

void pt_windows_close(void *decoder)
{
	struct pt_windows *self = decoder;

	tell_total(self);
	tell_doubts(self);
	ptw_decoder_free(self->decoder);
	pt_lookup_free(self->lookup);
	free(self->pieces);
	free(self->site);
	free(self->addr);
	free(self);
}
