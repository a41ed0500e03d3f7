// SPDX-License-Identifier: GPL-2.0
/*
 * srun --memsamp: starts each task through memsamp-task, which records it.
 * slurmstepd has the option copied as root; the rest runs as the job's user.
 * Every hook reports success, since a failure could end the job.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <slurm/slurm.h>
#include <slurm/spank.h>

#include "slurm/plugin/handover.h"

#define OPTIONS_SIZE 4096
#define MSCTL_KEY "msctl="

SPANK_PLUGIN(memsamp, 1);

static bool is_wanted;
static char user_options[OPTIONS_SIZE];
static char task_program[PATH_MAX];

static int take_option(int value, const char *text, int remote)
{
	(void)value;
	(void)remote;
	text = text ? text : "";
	is_wanted = snprintf(user_options, sizeof(user_options), "%s%s",
			     isdigit((unsigned char)*text) ? "ratio=" : "",
			     text) < OPTIONS_SIZE;
	if (!is_wanted)
		slurm_error("memsamp: --memsamp is too long; not recording");
	return ESPANK_SUCCESS;
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	static struct spank_option option = {
		.name = "memsamp",
		.arginfo = "[RATIO][,OPTION...]",
		.usage =
			"Sample each task's memory accesses, as with 1/10000 or 1/1000,mode=timed.",
		.has_arg = 2,
		.cb = take_option,
	};

	(void)argc;
	(void)argv;
	spank_option_register(spank, &option);
	return ESPANK_SUCCESS;
}

/* It lies beside the plugin. */
static bool find_task_program(void)
{
	const char *slash;
	Dl_info self;

	if (!dladdr(task_program, &self))
		return false;
	slash = strrchr(self.dli_fname, '/');
	return slash &&
	       snprintf(task_program, PATH_MAX, "%.*s/memsamp-task",
			(int)(slash - self.dli_fname),
			self.dli_fname) < PATH_MAX &&
	       access(task_program, X_OK) == 0;
}

/* The admin's options, from plugstack.conf, come first, so the user's win. */
static bool hand_over(spank_t spank, uint32_t step, int argc, char **argv)
{
	char options[2 * OPTIONS_SIZE];
	const char *msctl = "msctl";
	uint32_t job = 0;
	size_t length;

	spank_get_item(spank, S_JOB_ID, &job);
	length = snprintf(options, sizeof(options),
			  "output=memsamp.%u.%u.%%r.mst", job, step);
	for (int i = 0; i < argc && length < OPTIONS_SIZE; i++)
		if (strncmp(argv[i], MSCTL_KEY, strlen(MSCTL_KEY)) == 0)
			msctl = argv[i] + strlen(MSCTL_KEY);
		else
			length +=
				snprintf(options + length,
					 OPTIONS_SIZE - length, ",%s", argv[i]);
	if (length >= OPTIONS_SIZE)
		return false;
	snprintf(options + length, sizeof(options) - length, ",%s",
		 user_options);
	return spank_setenv(spank, HANDOVER_MSCTL, msctl, 1) ==
		       ESPANK_SUCCESS &&
	       spank_setenv(spank, HANDOVER_OPTIONS, options, 1) ==
		       ESPANK_SUCCESS;
}

/* With --multi-prog the first word is a file that lists the real commands. */
static bool is_list(const char *word)
{
	return access(word, R_OK) == 0 && access(word, X_OK) != 0;
}

/* Why memsamp-task could not run the task of @words; or NULL. */
static const char *find_obstacle(spank_t spank, char **words)
{
	char first;

	if (!words || !*words || !**words || is_list(*words))
		return "the command is no program; with --multi-prog, put 'msctl record' in its lines";
	/* Slurm adds the name of the copy after this hook. */
	if ((*words)[strlen(*words) - 1] == '/')
		return "--bcast names a folder; give it the path of a file";
	if (spank_getenv(spank, "SLURM_CONTAINER", &first, sizeof(first)) !=
	    ESPANK_ENV_NOEXIST)
		return "the task runs in a container; put 'msctl record' in its command";
	if (!find_task_program())
		return "cannot run memsamp-task, which belongs beside the plugin";
	return NULL;
}

static bool put_task_program_first(spank_t spank, char **words)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
	const char *first = task_program;

	(void)words;
	return spank_prepend_task_argv(spank, 1, &first) == ESPANK_SUCCESS;
#else
	/* spank.h asks that the words be left alone, but has no other way. */
	if (spank_setenv(spank, HANDOVER_COMMAND, *words, 1) != ESPANK_SUCCESS)
		return false;
	*words = task_program;
	return true;
#endif
}

int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
	const char *obstacle;
	char **words = NULL;
	int nr_words = 0;
	uint32_t step;

	/* A batch script is not a task: the sruns in it inherit the option. */
	if (!is_wanted ||
	    spank_get_item(spank, S_JOB_STEPID, &step) != ESPANK_SUCCESS ||
	    step > SLURM_MAX_NORMAL_STEP_ID)
		return ESPANK_SUCCESS;
	spank_get_item(spank, S_JOB_ARGV, &nr_words, &words);
	obstacle = find_obstacle(spank, words);
	if (!obstacle && (!hand_over(spank, step, argc, argv) ||
			  !put_task_program_first(spank, words)))
		obstacle = "the options are too long";
	if (obstacle)
		slurm_error("memsamp: not recording: %s", obstacle);
	return ESPANK_SUCCESS;
}
