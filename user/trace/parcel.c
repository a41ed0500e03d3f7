// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "trace/parcel.h"
#include "trace/records.h"

/* Our writer's chunks fit. The rest of a larger one is decoded as it is read. */
#define READY_BYTES_MAX (8u << 20)
#define READY_RECORDS_MAX (1 << 17)
#define READY_ACCESSES_MAX (1 << 20)

struct decoded {
	struct mst_record record;
	union {
		struct {
			struct mst_window window;
			struct mst_hashed hashed;
		};
		struct mst_event event;
		struct mst_table table;
	};
};

struct parcel *parcel_new(bool decodes_ahead)
{
	size_t nr_records = 1, nr_accesses = MST_WINDOW_MAX;
	struct parcel *parcel = calloc(1, sizeof(*parcel));

	if (!parcel)
		return NULL;
	if (decodes_ahead) {
		nr_records += READY_RECORDS_MAX;
		nr_accesses += READY_ACCESSES_MAX + MST_WINDOW_MAX;
	}
	parcel->has_room = decodes_ahead;
	parcel->zstd = ZSTD_createDCtx();
	parcel->records = malloc(nr_records * sizeof(*parcel->records));
	parcel->site = malloc(nr_accesses * sizeof(*parcel->site));
	parcel->addr = malloc(nr_accesses * sizeof(*parcel->addr));
	if (parcel->zstd && parcel->records && parcel->site && parcel->addr)
		return parcel;
	parcel_free(parcel);
	return NULL;
}

static void decode_window(struct parcel *parcel, struct coder *coder,
			  struct mst_window *window)
{
	uint32_t *site = parcel->site + parcel->nr_accesses;
	uint64_t *addr = parcel->addr + parcel->nr_accesses;

	*window = (struct mst_window){ .site = site, .addr = addr };
	code_window(coder, window, &parcel->last_window);
	parcel->last_window = *window;
	code_require(coder, !coder->error &&
				    accesses_decode(&parcel->predictor,
						    parcel->sections, site,
						    addr, window->count) &&
				    sites_are_below(site, window->count,
						    coder->defined->sites));
}

/*
 * Makes the record after the ready ones. Returns false on an error, and for one
 * that this version does not know.
 */
static bool decode(struct parcel *parcel, struct pool *lists)
{
	struct decoded *out = &parcel->records[parcel->nr_ready];
	struct mst_record *record = &out->record;
	struct coder coder;
	bool known = true;

	memset(out, 0, sizeof(*out));
	switch (open_record(&coder, parcel->sections, &parcel->snapshot.defined,
			    lists)) {
	case TAG_WINDOW:
		decode_window(parcel, &coder, &out->window);
		record->type = MST_RECORD_WINDOW;
		record->window = &out->window;
		break;
	case TAG_HASHED:
		code_hashed(&coder, &out->hashed);
		decode_window(parcel, &coder, &out->window);
		out->hashed.accesses = &out->window;
		record->type = MST_RECORD_HASHED;
		record->hashed = &out->hashed;
		break;
	case TAG_EVENT:
		known = code_event(&coder, &out->event);
		record->type = MST_RECORD_EVENT;
		record->event = &out->event;
		break;
	case TAG_TABLE:
		code_table(&coder, &out->table);
		record->type = MST_RECORD_TABLE;
		record->table = &out->table;
		break;
	default:
		known = false;
	}
	parcel->error = coder.error;
	return known && !coder.error;
}

static bool has_more(const struct parcel *parcel)
{
	return !parcel->error &&
	       cursor_left(&parcel->sections[SECTION_RECORDS]);
}

static void get_ready(struct parcel *parcel)
{
	while (has_more(parcel) && parcel->nr_ready < READY_RECORDS_MAX &&
	       parcel->nr_accesses <= READY_ACCESSES_MAX) {
		enum mst_record_type type;

		if (!decode(parcel, &parcel->ready_lists))
			continue;
		type = parcel->records[parcel->nr_ready++].record.type;
		if (type == MST_RECORD_WINDOW || type == MST_RECORD_HASHED)
			parcel->nr_accesses += parcel->last_window.count;
	}
}

void parcel_open(void *argument)
{
	struct parcel *parcel = argument;

	pool_free(&parcel->ready_lists);
	parcel->nr_ready = parcel->nr_taken = parcel->nr_accesses = 0;
	parcel->last_window = (struct mst_window){ 0 };
	memset(&parcel->predictor, 0, sizeof(parcel->predictor));
	parcel->error =
		chunk_unpack(parcel->zstd, &parcel->header, parcel->stored.data,
			     &parcel->raw, parcel->sections);
	if (parcel->has_room && parcel->header.raw_size <= READY_BYTES_MAX)
		get_ready(parcel);
}

int parcel_next(struct parcel *parcel, const struct mst_record **record)
{
	if (parcel->nr_taken < parcel->nr_ready) {
		*record = &parcel->records[parcel->nr_taken++].record;
		return 1;
	}
	while (has_more(parcel)) {
		pool_free(&parcel->passing_lists);
		if (decode(parcel, &parcel->passing_lists)) {
			*record = &parcel->records[parcel->nr_ready].record;
			return 1;
		}
	}
	return parcel->error;
}

bool parcel_keeps(const struct parcel *parcel, const struct mst_record *record)
{
	return parcel->nr_taken &&
	       record == &parcel->records[parcel->nr_taken - 1].record;
}

void mst_hold(struct parcel *parcel)
{
	parcel->nr_holders++;
}

void mst_release(struct parcel *parcel)
{
	if (--parcel->nr_holders)
		return;
	parcel->next = *parcel->spares;
	*parcel->spares = parcel;
}

void parcel_free(struct parcel *parcel)
{
	ZSTD_freeDCtx(parcel->zstd);
	buffer_free(&parcel->stored);
	buffer_free(&parcel->raw);
	pool_free(&parcel->ready_lists);
	pool_free(&parcel->passing_lists);
	free(parcel->records);
	free(parcel->site);
	free(parcel->addr);
	free(parcel);
}
