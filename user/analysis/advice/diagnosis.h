/* SPDX-License-Identifier: GPL-2.0 */
/* The one fault that best explains a stream's misses. */
#ifndef ADVICE_DIAGNOSIS_H
#define ADVICE_DIAGNOSIS_H

#include "analysis/advice/findings.h"

/* One pass, with room for the error of sampling. */
#define SET_UP_PASSES_MAX 2

enum fault diagnose(const struct evidence *evidence,
		    const struct stream *stream);

/* The share of its lines' bytes that was used while they were cached, or NAN. */
double line_use(const struct streams *streams, const double sums[NR_SYMPTOMS]);
/* Its passes go to other places between the strides, as from column to column. */
bool walks_columns(const struct evidence *evidence,
		   const struct stream *stream);

#endif
