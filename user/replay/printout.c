// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "replay/printout.h"
#include "util/words.h"

static void print_banner(const struct printout *printout,
			 const struct session *session, double stream_bandwidth)
{
	static const char *const titles[NR_BACKENDS] = { NULL, "Serial",
							 "OpenMP", "CUDA" };

	printf("\nRunning msctl replay version " MEMSAMP_VERSION "\n"
	       "Compiler: " __VERSION__
	       "\nBackend: %s\nAggregate Results? %s\n",
	       titles[session->settings.backend],
	       printout->aggregate ? "YES" : "NO");
	if (session->engine.cuda)
		printf("Device Name: %s\n", session->engine.device.name);
	if (stream_bandwidth)
		printf("STREAM Copy (MB/s): %g\n", stream_bandwidth);
	putchar('\n');
}

static void print_config(const struct printout *printout,
			 const struct session *session, size_t id,
			 const struct config *config)
{
	static const char *const suffixes[NR_ROLES] = { "", "-gather",
							"-scatter" };

	printf("{'id': %zu, ", id);
	if (config->name) {
		char *name = name_as_printable(config->name);

		printf("'name': '%s', ", name);
		free(name);
	}
	printf("'kernel': '%s', ", kernel_names[config->kernel]);
	for (enum role role = 0; role < NR_ROLES; role++) {
		printf("'pattern%s': [", suffixes[role]);
		for (size_t j = 0; j < config->pattern[role].length; j++)
			printf("%s%" PRIu64, j ? ", " : "",
			       config->pattern[role].index[j]);
		fputs("], ", stdout);
	}
	for (enum role role = 0; role < NR_ROLES; role++)
		printf("'delta%s': %" PRId64 ", ", suffixes[role],
		       config->delta[role]);
	printf("'count': %" PRId64 ", ", config->count);
	if (config->seed != NO_SEED)
		printf("'seed': %" PRId64 ", ", config->seed);
	if (printout->aggregate)
		printf("'agg (nruns)': %" PRId64 ", ", config->runs);
	printf("'wrap': %" PRId64 ", 'threads': %" PRId64 "}", config->wrap,
	       session->settings.threads);
}

void print_heading(const struct printout *printout,
		   const struct session *session, const struct suite *suite,
		   double stream_bandwidth)
{
	if (printout->verbosity >= 1)
		print_banner(printout, session, stream_bandwidth);
	if (printout->verbosity >= 2) {
		fputs("Run Configurations\n[ ", stdout);
		for (size_t id = 0; id < suite->count; id++) {
			print_config(printout, session, id,
				     &suite->configs[id]);
			fputs(id + 1 < suite->count ? ",\n  " : " ]\n\n",
			      stdout);
		}
	}
	if (session->ranks.mpi)
		printf("%-15s%-30s%-30s%-30s%-30s%-30s", "config",
		       "average bytes per rank", "total bytes",
		       "average time per rank(s)", "average bw per rank(MB/s)",
		       "total bw(MB/s)");
	else
		printf("%-15s%-15s%-15s%-15s", "config", "bytes", "time(s)",
		       "bw(MB/s)");
	puts(axis_names[session->settings.sweep.axis] ?: "");
	fflush(stdout);
}

static void print_rank_columns(const struct outcome *outcome)
{
	double seconds = 0, bandwidth = 0;

	for (int rank = 0; rank < outcome->ranks; rank++) {
		seconds += outcome->by_rank[rank].seconds;
		bandwidth += outcome->by_rank[rank].bandwidth;
	}
	printf("%-30g%-30" PRIu64 "%-30g%-30g%-30g",
	       (double)outcome->bytes / outcome->ranks, outcome->bytes,
	       seconds / outcome->ranks, bandwidth / outcome->ranks,
	       outcome->bandwidth);
}

static void print_each_rank(const struct outcome *outcome)
{
	puts("\nBytes per rank");
	for (int rank = 0; rank < outcome->ranks; rank++)
		printf("%" PRIu64 " ", outcome->by_rank[rank].bytes);
	puts("\nMinimum time per rank(s)");
	for (int rank = 0; rank < outcome->ranks; rank++)
		printf("%g ", outcome->by_rank[rank].seconds);
	puts("\nMaximum bandwidth per rank(MB/s)");
	for (int rank = 0; rank < outcome->ranks; rank++)
		printf("%g ", outcome->by_rank[rank].bandwidth);
	putchar('\n');
}

void print_outcome(const struct printout *printout,
		   const struct session *session, size_t id,
		   const struct outcome *outcome)
{
	printf("%-15zu", id);
	if (session->ranks.mpi)
		print_rank_columns(outcome);
	else
		printf("%-14" PRIu64 " %-15g%-15g", outcome->bytes,
		       outcome->seconds, outcome->bandwidth);
	if (session->settings.sweep.axis)
		printf("%" PRIu64, outcome->sweep_value);
	putchar('\n');
	if (printout->verbosity >= 3 && outcome->loop_name)
		printf("Source Array Bytes: %zu\tTarget Array Bytes: %zu\tLoop: %s\n",
		       outcome->job.from.data.size, outcome->job.to.data.size,
		       outcome->loop_name);
	if (printout->verbosity >= 3 && session->ranks.mpi)
		print_each_rank(outcome);
	fflush(stdout);
}
