// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "msctl/commands.h"
#include "msctl/listing.h"
#include "msctl/reading.h"
#include "msctl/verify.h"
#include "msctl/walk.h"
#include "util/alloc.h"

#define MIN_SAMPLES 50
/* Between the loads that the weights stand for and those that were made. */
#define WEIGHT_FACTOR 1.5

struct trial {
	const struct source *source;
	bool is_model;
	char folder[PATH_MAX];
	char *msctl;
	char *program; /* msctl, or an instrumented copy */
	char *trace;
	char *output;
};

/* Of the loads seen in the walk's memory. */
struct evidence {
	uint64_t made;
	uint64_t seen;
	uint64_t planted;
	uint64_t at_code;
	uint64_t pairs;
	uint64_t in_order;
	double weight; /* in accesses */
};

static char *path_in(const struct trial *trial, const char *name)
{
	return xasprintf("%s/%s", trial->folder, name);
}

/* Its messages are the user's; what it prints goes to trial->output. */
static bool run_msctl(const struct trial *trial, const char *const argv[])
{
	posix_spawn_file_actions_t actions;
	int status = -1;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, trial->output,
					 O_WRONLY | O_CREAT | O_TRUNC, 0600);
	errno = posix_spawn(&child, trial->msctl, &actions, NULL,
			    (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (errno)
		message("cannot run %s: %s", trial->msctl, strerror(errno));
	else
		waitpid(child, &status, 0);
	return !status;
}

static bool record_walk(struct trial *trial)
{
	const struct source *source = trial->source;
	bool is_pt = !strcmp(source->name, "pt");
	bool has_budget = source->options & OPTION_BUDGET;
	/* A model takes a trap at each load, so the walk makes far fewer. */
	const char *ratio = trial->is_model ? "--ratio=1/20" : "--ratio=1/200";
	const char *program = is_pt ? trial->program : trial->msctl;
	const char *instrument[] = { "msctl", "instrument", trial->msctl,
				     "-o",    program,	    NULL };
	const char *record[] = {
		"msctl",
		"record",
		"--source",
		source->name,
		"--event=loads",
		has_budget ? "--budget=10" : ratio,
		source->options & OPTION_WINDOW ? "--window=32" : "--window=1",
		"-o",
		trial->trace,
		"--",
		program,
		"doctor",
		trial->is_model && !is_pt ? "--" WALK_OPTION "=" WALK_ON_MODEL :
					    "--" WALK_OPTION,
		NULL,
	};

	return (!is_pt || run_msctl(trial, instrument)) &&
	       run_msctl(trial, record);
}

static void weigh_window(struct evidence *evidence,
			 const struct mst_reader *trace,
			 const struct mst_window *window)
{
	uint64_t last = 0, before = evidence->seen, all = window->count;

	for (uint32_t i = 0; i < window->count; i++) {
		const struct mst_site *site =
			mst_get_site(trace, window->site[i]);
		uint64_t address = window->addr[i];

		all += site->implied_loads;
		if (!walk_covers(address))
			continue;
		evidence->seen++;
		evidence->planted += walk_reads(address);
		evidence->at_code += walk_has_code_at(site->offset);
		evidence->pairs += last != 0;
		evidence->in_order += last && walk_next(last) == address;
		last = address;
	}
	if (all && window->unit == MST_UNIT_ACCESSES)
		evidence->weight += window->weight *
				    (double)(evidence->seen - before) /
				    (double)all;
}

static bool gather(const struct trial *trial, struct evidence *evidence)
{
	FILE *output = fopen(trial->output, "re");
	const struct mst_record *record;
	struct reading reading;
	char line[32];

	if (output && fgets(line, sizeof(line), output))
		evidence->made = strtoull(line, NULL, 10);
	if (output)
		fclose(output);
	if (!reading_open(&reading, trial->trace, NULL, false))
		return false;
	while ((record = reading_next(&reading)))
		if (record->type == MST_RECORD_WINDOW)
			weigh_window(evidence, reading.reader, record->window);
	reading_close(&reading);
	return !reading.failed;
}

static void add_finding(json_t *findings, const char *name, bool passed,
			json_t *text)
{
	json_array_append_new(findings,
			      json_pack("{ss sb so}", "name", name, "passed",
					passed, "detail", text));
}

static void add_tally(json_t *findings, const char *name, uint64_t good,
		      uint64_t all, const char *what)
{
	if (all)
		add_finding(findings, name, good == all,
			    json_sprintf("%" PRIu64 " of %" PRIu64 " %s", good,
					 all, what));
}

static json_t *judge(const struct evidence *evidence)
{
	double factor = evidence->weight / (double)evidence->made;
	json_t *findings = json_array();

	add_finding(findings, "samples", evidence->seen >= MIN_SAMPLES,
		    json_sprintf("saw %" PRIu64 " of the walk's %" PRIu64
				 " loads",
				 evidence->seen, evidence->made));
	add_tally(findings, "addresses", evidence->planted, evidence->seen,
		  "are ones that it reads");
	add_tally(findings, "code", evidence->at_code, evidence->seen,
		  "come from its loop");
	add_tally(findings, "order", evidence->in_order, evidence->pairs,
		  "follow the one before");
	if (evidence->weight)
		add_finding(findings, "weights",
			    factor < WEIGHT_FACTOR &&
				    factor > 1 / WEIGHT_FACTOR,
			    json_sprintf("the samples stand for %.0f%% of them",
					 100 * factor));
	return findings;
}

static bool has_passed(json_t *finding)
{
	return json_is_true(json_object_get(finding, "passed"));
}

static const char *text_of(json_t *finding, const char *key)
{
	return json_string_value(json_object_get(finding, key));
}

static bool tell_findings(const struct trial *trial, json_t *findings,
			  bool json)
{
	bool passed = true;
	json_t *finding;
	size_t i;

	json_array_foreach(findings, i, finding) {
		passed &= has_passed(finding);
		if (!json)
			printf("%-4s %-9s %s\n",
			       has_passed(finding) ? "ok" : "FAIL",
			       text_of(finding, "name"),
			       text_of(finding, "detail"));
	}
	if (json)
		listing_print_json(json_pack("{ss sb sb sO}", "source",
					     trial->source->name, "passed",
					     passed, "model", trial->is_model,
					     "checks", findings));
	else
		printf("source %s %s%s\n", trial->source->name,
		       passed ? "is verified" : "gave wrong results",
		       trial->is_model ? "; " MODEL_NOTICE : "");
	json_decref(findings);
	return passed;
}

static bool is_on_model(const struct source *source)
{
	const struct source_request request = { .loads = true };
	struct mst_info info = { 0 };

	if (source->describe)
		source->describe(&request, &info);
	return info.mode && !strcmp(info.mode, MST_MODE_MODEL);
}

static bool open_trial(struct trial *trial)
{
	const char *parent = getenv("TMPDIR");

	snprintf(trial->folder, sizeof(trial->folder), "%s/memsamp.XXXXXX",
		 parent && *parent ? parent : "/tmp");
	trial->msctl = realpath("/proc/self/exe", NULL);
	if (!trial->msctl || !mkdtemp(trial->folder)) {
		message("cannot set up in %s: %s; set TMPDIR", trial->folder,
			strerror(errno));
		free(trial->msctl);
		return false;
	}
	trial->program = path_in(trial, "walk");
	trial->trace = path_in(trial, "walk.mst");
	trial->output = path_in(trial, "loads");
	return true;
}

static void close_trial(struct trial *trial, bool keeps_trace)
{
	unlink(trial->program);
	unlink(trial->output);
	if (keeps_trace)
		message("the trace is kept in %s", trial->trace);
	else
		unlink(trial->trace);
	rmdir(trial->folder);
	free(trial->msctl);
	free(trial->program);
	free(trial->trace);
	free(trial->output);
}

int verify_source(const struct source *source, bool json)
{
	struct trial trial = { source, .is_model = is_on_model(source) };
	struct evidence evidence = { 0 };
	bool recorded, passed;

	if (!open_trial(&trial))
		return EXIT_FAILURE;
	recorded = record_walk(&trial) && gather(&trial, &evidence);
	if (!recorded)
		message("source %s could not record the walk", source->name);
	passed = recorded && tell_findings(&trial, judge(&evidence), json);
	close_trial(&trial, recorded && !passed);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
