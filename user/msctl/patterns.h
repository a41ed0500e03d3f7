/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MSCTL_PATTERNS_H
#define MSCTL_PATTERNS_H

#include "foreign/open.h"
#include "patterns/output/output.h"

struct pattern_request {
	const char *path;
	const char *output; /* or NULL */
	struct foreign_options input;
	struct pattern_options options;
	struct pattern_style style;
	bool compat;
	bool json;
	bool help;
};

/* All of --compat. Returns the command's status. */
int write_as_gs_patterns(const struct pattern_request *request);

#endif
