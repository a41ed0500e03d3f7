/* SPDX-License-Identifier: GPL-2.0 */
/* Shows what was found. Write errors are left in the stream, for ferror(). */
#ifndef PATTERNS_OUTPUT_OUTPUT_H
#define PATTERNS_OUTPUT_OUTPUT_H

#include <stdio.h>

#include <jansson.h>

#include "patterns/patterns.h"

struct pattern_style {
	const struct pattern_options *options;
	const char *notice; /* what every form must say, or NULL */
	bool is_anonymous; /* no name, path or address */
	bool lists_all; /* of the dropped, in text */
};

/* For Spatter and for msctl replay. */
void write_suite(FILE *out, const struct patterns *found,
		 const struct pattern_style *style);
void patterns_as_text(FILE *out, const struct patterns *found,
		      const struct pattern_style *style);
void patterns_as_json(FILE *out, const struct patterns *found,
		      const struct pattern_style *style);
/* One of the list that that prints. */
json_t *pattern_to_json(const struct patterns *found, size_t number,
			const struct pattern_style *style);

/* With commas between them. */
void write_indices(FILE *out, const uint64_t *index, size_t count);

#endif
