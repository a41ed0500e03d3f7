// SPDX-License-Identifier: GPL-2.0
/* Patterns, suites, command lines and results. Each is planned, and never run. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "msctl/replay_options.h"
#include "replay/job.h"
#include "replay/suite.h"

#define MEMORY (256 << 10)
#define WORDS_MAX 16
#define THREADS 3

static bool plan(struct suite *suite, bool compress, struct failure *failure)
{
	for (size_t id = 0; id < suite->count; id++) {
		struct config *config = &suite->configs[id];
		struct work work;
		struct job job;

		if (!config_finish(config, suite->count, compress, failure))
			return suite_blame(suite, id, failure);
		work = work_of(config);
		work_bytes(&work);
		if (!job_plan(&job, &work, &(struct tuning){ 0 }, THREADS,
			      failure))
			return false;
		if (!(job_memory(&job) > 0))
			finding("entry %zu needs no memory", id);
	}
	return true;
}

static bool take_words(struct suite *suite, char *text, struct failure *failure)
{
	char *argv[WORDS_MAX + 1] = { "replay" };
	struct config *config = suite_add(suite);
	struct replay_request request = { 0 };
	int argc = 1;
	bool good;

	while (text && argc < WORDS_MAX)
		argv[argc++] = strsep(&text, "\n");
	optind = 0;
	good = !replay_parse(&request, argc, argv) || refuse(failure, "usage");
	for (size_t i = 0; good && i < request.nr_assignments; i++) {
		const struct assignment *given = &request.assignments[i];

		good = !given->text || suite_set(suite, config, given->key,
						 given->text, failure);
	}
	free(request.assignments);
	return good;
}

bool fuzz_replay(const struct target *target, struct input_bytes input,
		 uint8_t choice)
{
	struct suite suite = { .memory = MEMORY };
	struct failure failure = { "" };
	char *text;
	bool good;

	(void)target;
	put_file("in", input);
	if (choice % 4 == 3)
		return run_line("replay --plot - in");
	text = text_of(input);
	if (choice % 4 == 2) {
		good = take_words(&suite, text, &failure);
	} else if (choice % 4 == 1) {
		suite.path = "in";
		good = suite_read(&suite, &failure);
	} else {
		good = suite_set(&suite, suite_add(&suite), key_find("pattern"),
				 text, &failure);
	}
	good = good && plan(&suite, choice & 4, &failure);
	if (!good && !*failure.text)
		finding("refused without a word");
	suite_clear(&suite);
	free(text);
	return good;
}
