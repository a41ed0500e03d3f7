/* SPDX-License-Identifier: GPL-2.0 */
/* Checks that a target can be recorded safely, and takes hold of it. */
#ifndef BURST_ATTACH_H
#define BURST_ATTACH_H

#include "record/burst/burst.h"

bool attach_probe(struct source_reason *why);
bool attach_honours(const struct source_request *request,
		    struct source_reason *why);
/* On the tracer thread. No thread of the target is stopped by a failure. */
bool attach_target(struct burst *burst, struct source_reason *why);

#endif
