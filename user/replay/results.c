// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "replay/results.h"
#include "stream/unpack.h"
#include "util/alloc.h"
#include "util/json_text.h"
#include "util/order.h"

#define SCHEMA 1
#define RESULTS_MAX (32U << 20)

static json_t *processor_name(void)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256], name[256] = "";

	while (file && !*name && fgets(line, sizeof(line), file))
		if (sscanf(line, "model name : %255[^\n]", name) != 1)
			sscanf(line, "cpu : %255[^\n]", name);
	if (file)
		fclose(file);
	return text_or_null(*name ? name : NULL);
}

static json_t *describe_options(const struct session *session)
{
	const struct tuning *tuning = &session->settings.tuning;

	return json_pack("{sb si sb sb sb sb}", "block_copy",
			 tuning->block_copy, "prefetch", tuning->prefetch,
			 "atomic_writes", tuning->atomic_writes, "shared_dense",
			 tuning->shared_dense, "huge_pages",
			 !tuning->small_pages, "pin",
			 session->engine.team.pins);
}

json_t *results_begin(const struct session *session,
		      const struct provenance *provenance)
{
	const struct settings *settings = &session->settings;
	char host[HOST_NAME_MAX + 1] = "";
	json_t *stream = json_null();

	gethostname(host, sizeof(host) - 1);
	if (provenance->stream_bandwidth)
		stream = json_pack(
			"{sf ss so}", "bandwidth_mb_s",
			provenance->stream_bandwidth, "origin",
			provenance->measures_stream ? "measured" : "given",
			"array_bytes",
			provenance->measures_stream ?
				json_integer(provenance->stream_bytes) :
				json_null());
	return json_pack("{si so so so ss ss ss? so so s[]}", "schema", SCHEMA,
			 "machine", text_or_null(provenance->machine ?: host),
			 "cpu", processor_name(), "gpu",
			 text_or_null(session->engine.cuda ?
					      session->engine.device.name :
					      NULL),
			 "backend", backend_names[settings->backend], "scaling",
			 settings->is_strong ? "strong" : "weak", "sweep",
			 axis_names[settings->sweep.axis], "options",
			 describe_options(session), "stream", stream,
			 "results");
}

static int compare_doubles(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return COMPARE(x, y);
}

static json_t *describe_spread(const double *seconds, size_t runs)
{
	double *sorted = memcpy(xcalloc(runs, sizeof(*sorted)), seconds,
				runs * sizeof(*sorted));
	double mean = 0, squares = 0;
	json_t *spread;

	qsort(sorted, runs, sizeof(*sorted), compare_doubles);
	for (size_t run = 0; run < runs; run++)
		mean += sorted[run] / runs;
	for (size_t run = 0; run < runs; run++)
		squares += pow(sorted[run] - mean, 2);
	spread = json_pack(
		"{sf sf sf sf so}", "min_s", sorted[0], "median_s",
		(sorted[(runs - 1) / 2] + sorted[runs / 2]) / 2, "mean_s", mean,
		"max_s", sorted[runs - 1], "stddev_s",
		runs > 1 ? json_real(sqrt(squares / (runs - 1))) : json_null());
	free(sorted);
	return spread;
}

static void put_integer(json_t *object, const char *key, json_int_t value)
{
	json_object_set_new(object, key, json_integer(value));
}

static json_t *describe_config(size_t id, const struct outcome *outcome)
{
	const struct config *config = outcome->config;
	enum role role = config->kernel == KERNEL_GS ? ROLE_GATHER : ROLE_MAIN;
	json_t *entry =
		json_pack("{sI so ss so}", "config", (json_int_t)id, "name",
			  text_or_null(config->name), "kernel",
			  kernel_names[config->kernel], "generator",
			  text_or_null(config->pattern[role].generator));

	put_integer(entry, "size", outcome->length);
	put_integer(entry, "count", outcome->count);
	put_integer(entry, "wrap", config->wrap);
	put_integer(entry, "element_size", config->element_size);
	json_object_set_new(entry, "seed",
			    config->seed == NO_SEED ?
				    json_null() :
				    json_integer(config->seed));
	put_integer(entry, "threads", outcome->threads);
	put_integer(entry, "ranks", outcome->ranks);
	return entry;
}

void results_add(json_t *results, size_t id, const struct outcome *outcome)
{
	json_t *entry = describe_config(id, outcome), *runs = json_array(),
	       *ranks = json_array();

	for (int64_t run = 0; run < outcome->config->runs; run++)
		json_array_append_new(runs,
				      json_real(outcome->run_seconds[run]));
	for (int rank = 0; rank < outcome->ranks; rank++) {
		const struct rank_figures *own = &outcome->by_rank[rank];

		json_array_append_new(ranks, json_pack("{sI sf sf}", "bytes",
						       (json_int_t)own->bytes,
						       "time_s", own->seconds,
						       "bandwidth_mb_s",
						       own->bandwidth));
	}
	json_object_update_new(
		entry,
		json_pack("{ss? ss sI sf sf so so so}", "loop",
			  outcome->loop_name, "split",
			  outcome->job.splits_pattern ? "pattern" : "count",
			  "bytes", (json_int_t)outcome->bytes, "time_s",
			  outcome->seconds, "bandwidth_mb_s",
			  outcome->bandwidth, "spread",
			  describe_spread(outcome->run_seconds,
					  outcome->config->runs),
			  "runs_s", runs, "by_rank", ranks));
	json_array_append_new(json_object_get(results, "results"), entry);
}

json_t *results_read(const char *path, struct failure *failure)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	json_error_t error;
	struct stream *in;
	json_t *results = NULL;
	size_t size;

	if (fd < 0) {
		failure_set(failure, "cannot read %s: %s", path,
			    strerror(errno));
		return NULL;
	}
	in = unpack(stream_open(fd));
	if (stream_starts_with(in, "\xef\xbb\xbf", 3))
		in->at += 3;
	size = stream_peek(in, RESULTS_MAX + 1);
	if (size <= RESULTS_MAX)
		results = json_loadb((const char *)in->at, size, 0, &error);
	stream_close(in);
	if (json_integer_value(json_object_get(results, "schema")) == SCHEMA &&
	    json_array_size(json_object_get(results, "results")))
		return results;
	if (size > RESULTS_MAX)
		failure_set(
			failure,
			"%s is longer than %u MiB; plot fewer entries or runs",
			path, RESULTS_MAX >> 20);
	else if (results)
		failure_set(
			failure,
			"%s holds no results; write some with 'msctl replay --json', or name a suite with -f",
			path);
	else
		failure_set(
			failure,
			"%s: line %d: bad JSON: %s; name what 'msctl replay --json' wrote",
			path, error.line, error.text);
	json_decref(results);
	return NULL;
}
