/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a comparison, in words. */
#ifndef DIFF_WORDING_H
#define DIFF_WORDING_H

#include "diff/rule.h"
#include "util/words.h"

/* As rules and JSON have them. */
extern const char *const measure_names[NR_MEASURES];
extern const char *const kind_names[NR_SUBJECT_KINDS];
extern const char *const verdict_names[];
extern const char *const ruling_names[];

struct words words_cache(struct cache cache); /* 1 MiB, L2 */
struct words words_quantity(const struct comparison *comparison,
			    struct quantity quantity); /* misses, 1 MiB */
/* With "~" before an estimate, and "?" for what is not known. */
struct words words_figure(const struct estimate *figure, enum measure measure);
/* +31%, x12 or "new"; in brackets if it is within the noise. */
struct words words_change(const struct change *change);
struct words words_noise(const struct change *change); /* as a share of A */
/* What became of a rule, as a sentence that the caller frees. */
char *describe_rule(const struct rule *rule);

#endif
