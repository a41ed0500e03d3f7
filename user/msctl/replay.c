// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/replay_options.h"
#include "msctl/writing.h"
#include "replay/plot.h"
#include "util/alloc.h"

struct replay {
	struct replay_request *request;
	struct session session;
	struct suite suite;
	struct failure failure;
	bool speaks; /* only the first rank does */
	bool is_misused; /* the failure lies in the command line */
	json_t *results;
};

/* Better known before the runs than after them. */
static bool can_write_plot(const char *path, struct failure *failure)
{
	char *copy = xstrdup(path);
	bool good =
		names_stdout(path) || !access(path, W_OK) ||
		!access(dirname(copy), W_OK) ||
		refuse(failure,
		       "cannot write %s: %s; choose another file with --plot",
		       path, strerror(errno));

	free(copy);
	return good;
}

static int write_plot(const char *path, const struct plot_input *inputs,
		      size_t count)
{
	struct failure failure;
	struct output output;
	struct chart chart;
	int status = EXIT_FAILURE;
	FILE *out;

	if (!plot_results(&chart, inputs, count, &failure) ||
	    !can_write_plot(path, &failure)) {
		message("%s", failure.text);
	} else if ((out = writing_open_text(&output, path))) {
		chart_write(&chart, out);
		status = writing_close_text(&output, out, false);
	}
	chart_clear(&chart);
	return status;
}

static int plot_files(const struct replay_request *request)
{
	size_t count = request->nr_result_paths, n;
	struct plot_input *inputs = xcalloc(count, sizeof(*inputs));
	struct failure failure;
	int status = EXIT_FAILURE;

	for (n = 0; n < count; n++) {
		inputs[n].path = request->result_paths[n];
		inputs[n].results = results_read(inputs[n].path, &failure);
		if (!inputs[n].results)
			break;
	}
	if (n == count)
		status = write_plot(request->plot_path, inputs, count);
	else
		message("%s", failure.text);
	while (n--)
		json_decref(inputs[n].results);
	free(inputs);
	return status;
}

static bool apply_options(struct replay *replay, struct config *config)
{
	const struct replay_request *request = replay->request;

	for (size_t i = 0; i < request->nr_assignments; i++) {
		const struct assignment *given = &request->assignments[i];

		if (request->suite_path && !given->overrides)
			continue;
		if (!given->text) {
			config->seed = time(NULL);
		} else if (!suite_set(&replay->suite, config, given->key,
				      given->text, &replay->failure)) {
			replay->is_misused = true;
			return refuse_at(&replay->failure, "bad --%s",
					 given->option);
		}
	}
	return true;
}

/* Every entry is examined before the first one runs. */
static bool load_suite(struct replay *replay)
{
	struct failure *failure = &replay->failure;
	struct suite *suite = &replay->suite;

	suite->path = replay->request->suite_path;
	suite->memory = replay->session.memory;
	if (!suite->path)
		suite_add(suite);
	else if (replay->session.ranks.world.count > 1 &&
		 !strcmp(suite->path, "-"))
		return refuse(
			failure,
			"each rank reads the suite, so it cannot be stdin; name a file with -f");
	else if (!suite_read(suite, failure))
		return false;
	for (size_t id = 0; id < suite->count; id++) {
		if (!apply_options(replay, &suite->configs[id]))
			return false;
		if (!config_finish(&suite->configs[id], suite->count,
				   replay->request->compress, failure)) {
			replay->is_misused = !suite->path;
			return suite_blame(suite, id, failure);
		}
	}
	replay->session.memory = suite->memory;
	for (size_t id = 0; id < suite->count; id++)
		if (!session_admit(&replay->session, &suite->configs[id],
				   failure))
			return suite_blame(suite, id, failure);
	return true;
}

/* What Spatter does too, but a user may not expect. */
static void warn_of_surprises(const struct replay *replay)
{
	const struct replay_request *request = replay->request;
	int64_t threads = replay->session.settings.threads;

	if (request->stray_number)
		message("'%s' is ignored, as by Spatter: --atomic-writes takes no value, and a seed is written -s5",
			request->stray_number);
	if (request->settings.threads > threads)
		message("using %" PRId64 " of the %" PRId64
			" threads asked for; more need -b openmp and a higher OMP_NUM_THREADS",
			threads, request->settings.threads);
	for (size_t i = 0; request->suite_path && i < request->nr_assignments;
	     i++)
		if (!request->assignments[i].overrides)
			message("--%s is ignored with -f; --set %s=VALUE overrides the suite",
				request->assignments[i].option,
				request->assignments[i].key->name);
	for (size_t id = 0; id < replay->suite.count; id++)
		if (replay->suite.configs[id].was_folded)
			message("entry %zu: indices are taken modulo the default boundary, %" PRId64
				"; set boundary to change that",
				id, replay->suite.configs[id].boundary);
}

/* Or its figure would pass for that of the loops that were asked for. */
static void warn_of_other_loop(const struct session *session, size_t id,
			       const struct outcome *outcome)
{
	const char *wanted = session->settings.tuning.simd;

	if (wanted && outcome->loop_name &&
	    strcasecmp(wanted, outcome->loop_name) != 0)
		message("entry %zu ran %s loops, as %s has none for its kernel, element size, largest index or options",
			id, outcome->loop_name, wanted);
}

static bool measure_entry(struct replay *replay, size_t id)
{
	struct session *session = &replay->session;

	for (size_t step = 0; step < session_steps(session); step++) {
		struct outcome outcome;

		if (!session_measure(session, &replay->suite.configs[id], step,
				     &outcome, &replay->failure))
			return suite_blame(&replay->suite, id,
					   &replay->failure);
		if (replay->speaks) {
			warn_of_other_loop(session, id, &outcome);
			results_add(replay->results, id, &outcome);
		}
		if (replay->speaks && !replay->request->json)
			print_outcome(&replay->request->printout, session, id,
				      &outcome);
		outcome_clear(&outcome);
	}
	return true;
}

static bool measure_suite(struct replay *replay)
{
	struct replay_request *request = replay->request;
	struct provenance *provenance = &request->provenance;
	struct session *session = &replay->session;
	bool good =
		session_start(session, &replay->failure) && load_suite(replay);

	if (good && replay->speaks && request->plot_path)
		good = can_write_plot(request->plot_path, &replay->failure);
	if (!ranks_agree(&session->ranks, good, &replay->failure))
		return false;
	if (replay->speaks)
		warn_of_surprises(replay);
	if (provenance->measures_stream &&
	    !session_stream(session, &provenance->stream_bandwidth,
			    &provenance->stream_bytes, &replay->failure))
		return false;
	replay->results = results_begin(session, provenance);
	if (replay->speaks && !request->json)
		print_heading(&request->printout, session, &replay->suite,
			      provenance->stream_bandwidth);
	for (size_t id = 0; good && id < replay->suite.count; id++)
		good = measure_entry(replay, id);
	return good;
}

static int conclude(struct replay *replay, bool good)
{
	const struct replay_request *request = replay->request;
	const struct plot_input input = { "this run", replay->results };

	/* A late failure does not lose what was measured before it. */
	if (request->json && replay->results) {
		json_object_set_new(replay->results, "complete",
				    json_boolean(good));
		json_dumpf(replay->results, stdout,
			   JSON_INDENT(2) | JSON_REAL_PRECISION(9));
		putchar('\n');
	}
	if (!good && replay->is_misused)
		return usage_error("replay", "%s", replay->failure.text);
	if (!good) {
		message("%s", replay->failure.text);
		return EXIT_FAILURE;
	}
	return request->plot_path ? write_plot(request->plot_path, &input, 1) :
				    EXIT_SUCCESS;
}

static int run_replay(struct replay_request *request)
{
	struct replay replay = { .request = request,
				 .session.settings = request->settings };
	struct ranks *ranks = &replay.session.ranks;
	bool good = ranks_start(ranks, !request->without_mpi, &replay.failure);
	int status;

	replay.speaks = !ranks->world.number;
	good = good && measure_suite(&replay);
	if (replay.speaks)
		status = conclude(&replay, good);
	else
		status = good		   ? EXIT_SUCCESS :
			 replay.is_misused ? EXIT_USAGE :
					     EXIT_FAILURE;
	/* The launcher ends every rank as soon as one fails, so wait for the first. */
	ranks_barrier(ranks);
	ranks_finish(ranks);
	json_decref(replay.results);
	suite_clear(&replay.suite);
	return status;
}

int cmd_replay(int argc, char **argv)
{
	struct replay_request request;
	int status = replay_parse(&request, argc, argv);

	if (!status && request.help)
		replay_help();
	else if (!status)
		status = request.nr_result_paths ? plot_files(&request) :
						   run_replay(&request);
	free(request.assignments);
	return status;
}
