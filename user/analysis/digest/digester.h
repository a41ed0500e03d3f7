/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes a digest of a trace, a merge or summaries. Each rank of each recording
 * is analysed on its own, with its own machine and guards, and then added. So
 * the sums are the same wherever that was done.
 */
#ifndef DIGEST_DIGESTER_H
#define DIGEST_DIGESTER_H

#include "analysis/digest/digest.h"

/*
 * @views are among summed_views(). Without @takes_all it passes over processes
 * that have no rank.
 */
struct digester *digester_begin(const struct mst_reader *trace,
				const struct analysis_options *options,
				view_set views, bool takes_all);
void digester_feed(struct digester *digester, const struct mst_record *record);
/* Frees @digester. The caller frees the digest. */
struct digest *digester_finish(struct digester *digester);

#endif
