/* SPDX-License-Identifier: GPL-2.0 */
/* How a trace came to be, as its head tells. */
#ifndef ANALYSIS_PROVENANCE_H
#define ANALYSIS_PROVENANCE_H

#include <memsamp/trace.h>

bool is_from_model(const struct mst_reader *trace);
bool is_merge(const struct mst_reader *trace);
bool is_summary(const struct mst_reader *trace);

#endif
