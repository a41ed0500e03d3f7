// SPDX-License-Identifier: GPL-2.0
/* GS Patterns' GPU traces: a header, names, and a record for each warp's access. */
#include <inttypes.h>
#include <stdlib.h>

#include "foreign/batch.h"
#include "foreign/lines.h"
#include "trace/bytes.h"
#include "util/alloc.h"

#define NR_TABLES 3
#define NR_NAME_IDS 65536
#define NR_LANES 32

/* Offsets and sizes, in bytes. */
enum {
	HEADER_NR_TABLES = 0,
	HEADER_NR_NAMES = 8,
	HEADER_NR_RECORDS = 16,
	HEADER_SIZE = 24,

	NAME_TABLE = 0,
	NAME_ID = 24,
	NAME_TEXT = 26,
	NAME_SIZE = 120,

	WARP_IS_LOAD = 32,
	WARP_IS_STORE = 36,
	WARP_ACCESS_SIZE = 40,
	WARP_LINE = 44,
	WARP_IP = 48,
	WARP_ADDRESSES = 56,
	WARP_SIZE = WARP_ADDRESSES + 8 * NR_LANES,
};

struct nvbit {
	struct batch batch;
	uint64_t nr_promised;
	uint64_t nr_records;
	struct mst_frame places[NR_NAME_IDS];
};

static bool recognise(const uint8_t *head, size_t size)
{
	return size >= HEADER_SIZE + strlen("ID_TO_") &&
	       load_le64(head + HEADER_NR_TABLES) == NR_TABLES &&
	       !memcmp(head + HEADER_SIZE, "ID_TO_", strlen("ID_TO_"));
}

/* Of the tables, only that of "file:line" is of use. */
static void take_name(struct foreign *in, const uint8_t *name)
{
	struct nvbit *nvbit = in->state;
	struct mst_frame *place = &nvbit->places[load_le16(name + NAME_ID)];
	const char *text = (const char *)name + NAME_TEXT;
	const char *end = text + strnlen(text, NAME_SIZE - NAME_TEXT);
	const char *colon = memrchr(text, ':', end - text);

	if (memcmp(name + NAME_TABLE, "ID_TO_LINE", sizeof("ID_TO_LINE")) != 0)
		return;
	/* A long path has pushed its line out. */
	if (!colon ||
	    !span_decimal32((struct span){ colon + 1, end }, &place->line))
		colon = end;
	place->file = foreign_keep_part(in, text, colon - text);
}

static int open_nvbit(struct foreign *in)
{
	struct nvbit *nvbit = xcalloc(1, sizeof(*nvbit));
	uint8_t header[HEADER_SIZE] = { 0 }, name[NAME_SIZE];
	uint64_t nr_names;

	in->state = nvbit;
	stream_read(in->stream, header, sizeof(header));
	nr_names = load_le64(header + HEADER_NR_NAMES);
	nvbit->nr_promised = load_le64(header + HEADER_NR_RECORDS);
	if (load_le64(header + HEADER_NR_TABLES) != NR_TABLES ||
	    nr_names > NR_TABLES * NR_NAME_IDS)
		return foreign_fail(
			in,
			"damaged in its header, which must promise %d tables and at most %d names; copy or trace it again",
			NR_TABLES, NR_TABLES * NR_NAME_IDS);
	for (; nr_names; nr_names--) {
		if (stream_read(in->stream, name, NAME_SIZE) < NAME_SIZE ||
		    memcmp(name, "ID_TO_", strlen("ID_TO_")) != 0)
			return foreign_fail(
				in,
				"cut short or damaged in its tables of names, before any access; copy or trace it again");
		take_name(in, name);
	}
	return batch_open(&nvbit->batch, in, false);
}

static void add_lanes(struct nvbit *nvbit, const uint8_t *warp,
		      enum mst_kind kind)
{
	uint32_t line = load_le32(warp + WARP_LINE), id;
	struct foreign_site site = {
		.module = MST_NO_ID,
		.ip = load_le64(warp + WARP_IP),
		.size = load_le32(warp + WARP_ACCESS_SIZE),
		.kind = kind,
	};

	if (line < NR_NAME_IDS) {
		site.file = nvbit->places[line].file;
		site.line = nvbit->places[line].line;
	}
	id = batch_site(&nvbit->batch, site);
	for (int lane = 0; lane < NR_LANES; lane++) {
		uint64_t address = load_le64(warp + WARP_ADDRESSES + 8 * lane);

		/* An idle lane has none. */
		if (address)
			batch_put(&nvbit->batch, id, address);
	}
}

static int read_warp(struct foreign *in)
{
	struct nvbit *nvbit = in->state;
	size_t size = stream_peek(in->stream, WARP_SIZE);
	const uint8_t *warp = in->stream->at;

	if (size < WARP_SIZE) {
		if (size || nvbit->nr_records < nvbit->nr_promised)
			foreign_cut(
				in,
				"cut short after %" PRIu64 " of %" PRIu64
				" records, so the end of the run is missing; copy or trace it again",
				nvbit->nr_records, nvbit->nr_promised);
		return batch_finish(&nvbit->batch);
	}
	nvbit->nr_records++;
	if (load_le32(warp + WARP_IS_LOAD) > 1 ||
	    load_le32(warp + WARP_IS_STORE) > 1 ||
	    load_le32(warp + WARP_ACCESS_SIZE) > ACCESS_SIZE_MAX)
		return foreign_fail(in,
				    "damaged in record %" PRIu64
				    "; copy or trace it again",
				    nvbit->nr_records);
	if (load_le32(warp + WARP_IS_LOAD))
		add_lanes(nvbit, warp, MST_LOAD);
	if (load_le32(warp + WARP_IS_STORE))
		add_lanes(nvbit, warp, MST_STORE);
	in->stream->at += WARP_SIZE;
	return 1;
}

static void close_nvbit(struct foreign *in)
{
	struct nvbit *nvbit = in->state;

	batch_close(&nvbit->batch);
	free(nvbit);
}

const struct foreign_format nvbit_format = {
	.name = "nvbit",
	.description = "GS Patterns' GPU traces",
	.recognise = recognise,
	.open = open_nvbit,
	.read = read_warp,
	.close = close_nvbit,
};
