/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of "msctl replay": Spatter's, and more. */
#ifndef MSCTL_REPLAY_OPTIONS_H
#define MSCTL_REPLAY_OPTIONS_H

#include "replay/printout.h"
#include "replay/results.h"

/* Patterns are expanded later, when it is known how much memory they may take. */
struct assignment {
	const struct key *key;
	const char *text; /* NULL: a seed from the clock */
	const char *option; /* its long name */
	bool overrides; /* the entries of a suite */
};

struct replay_request {
	struct settings settings;
	struct printout printout;
	struct provenance provenance;
	const char *suite_path;
	const char *plot_path;
	struct assignment *assignments; /* the caller frees them */
	size_t nr_assignments;
	char **result_paths;
	size_t nr_result_paths;
	const char *stray_number; /* which Spatter ignores too, or NULL */
	bool compress;
	bool without_mpi;
	bool json;
	bool help;
};

/* Returns 0, or what usage_error() did. */
int replay_parse(struct replay_request *request, int argc, char **argv);
void replay_help(void);

#endif
