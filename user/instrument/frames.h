/* SPDX-License-Identifier: GPL-2.0 */
/* The input's unwind information: .eh_frame, and the LSDAs that it names. */
#ifndef INSTRUMENT_FRAMES_H
#define INSTRUMENT_FRAMES_H

#include "instrument/image.h"

/* A CIE. */
struct frame_kind {
	uint64_t code_alignment;
	int64_t data_alignment;
	uint8_t return_register;
	uint8_t address_encoding;
	uint8_t lsda_encoding;
	bool has_sized_data;
	bool is_signal;
	bool personality_is_indirect;
	uint64_t personality; /* or 0 */
	struct cursor rules;
};

/* An FDE. */
struct frame {
	uint64_t start;
	uint64_t end;
	uint64_t lsda; /* or 0 */
	size_t kind;
	struct cursor rules;
};

struct frames {
	struct frame_kind *kinds;
	size_t nr_kinds;
	struct frame *all;
	size_t count;
};

/* False if any of it cannot be understood, and so could not be carried over. */
bool frames_read(struct frames *frames, const struct image *image);
void frames_free(struct frames *frames);

/* One call frame instruction: it either advances or has @bytes. */
struct frame_rule {
	uint64_t advance;
	struct cursor bytes;
};

/* False at the end, and also, with @rules failed, at an unknown instruction. */
bool frame_next_rule(struct cursor *rules, struct frame_rule *rule);

/* What catches and cleans up in one function. */
struct lsda {
	uint8_t type_encoding;
	uint8_t site_encoding;
	uint64_t types; /* the end of the type table, if there is one */
	struct cursor sites;
	struct cursor actions;
};

/* Offsets from the start of the function. */
struct lsda_site {
	uint64_t start;
	uint64_t end;
	uint64_t landing_pad; /* or 0 */
	uint64_t action;
};

bool lsda_read(struct lsda *lsda, const struct image *image, uint64_t address);
/* Uses up lsda->sites. */
bool lsda_next_site(struct lsda *lsda, struct lsda_site *site);

#endif
