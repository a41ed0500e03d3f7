/* SPDX-License-Identifier: GPL-2.0 */
/* The filters that judge a candidate by itself. */
#ifndef PATTERNS_SIFT_H
#define PATTERNS_SIFT_H

#include "patterns/patterns.h"

enum drop sift_steps(const struct steps *steps,
		     const struct pattern_options *options);
enum drop sift(const struct candidate *candidate,
	       const struct pattern_options *options, bool has_names);

#endif
