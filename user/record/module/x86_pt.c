// SPDX-License-Identifier: GPL-2.0
/* pt as a source: windows of the accesses that an instrumented program reports. */
#include "record/module/x86_pt.h"

#include <cpuid.h>
#include <fcntl.h>
#include <linux/memsamp_pt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "decode/x86_ptwrite_program.h"
#include "decode/x86_ptwrite_table.h"
#include "record/module/offer.h"
#include "record/module/x86_pt_claim.h"
#include "record/module/x86_pt_windows.h"
#include "record/proc.h"
#include "record/target.h"
#include "util/alloc.h"

#define CPUID_PT_LEAF 0x14
#define MIN_AUX_SIZE (4 << 20)
#define WINDOWS_PER_AUX 8
#define DEFAULT_WINDOW 1024
/* A guess: a window's interrupts take as long as so many accesses do. */
#define ACCESSES_PER_STALL 16384
#define MAX_GUARD_SIZE 1024
#define SHELL_BREAKS " \t\n;&|()<>'\""

/* What a target's files have been instrumented for. */
struct survey {
	bool has_ptwrites;
	bool has_stores;
	bool has_nops;
};

static void survey_file(struct survey *survey, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct ptwrite_table table;
	enum ptwrite_form form;

	if (fd < 0)
		return;
	form = ptwrite_table_load(&table, fd);
	survey->has_nops |= form == PTWRITE_NOPS;
	if (form == PTWRITE_REAL) {
		survey->has_ptwrites = true;
		survey->has_stores |= !!(table.flags & PTWRITE_HAS_STORES);
	}
	ptwrite_table_free(&table);
	close(fd);
}

static void survey_process(struct survey *survey, pid_t pid)
{
	int fd = proc_open(pid, "maps", O_RDONLY);
	struct proc_text maps = { 0 };
	struct proc_mapping mapping;
	char *cursor, *path;

	if (fd < 0)
		return;
	cursor = proc_read_text(fd, &maps) ? maps.text : NULL;
	while (cursor && proc_next_mapping(&cursor, &mapping)) {
		if (!(mapping.protection & MST_PROT_EXEC) ||
		    mapping.path[0] != '/' ||
		    asprintf(&path, "/proc/%d/root%s", pid, mapping.path) < 0)
			continue;
		survey_file(survey, path);
		free(path);
	}
	free(maps.text);
	close(fd);
}

static struct survey survey_target(const struct source_request *request)
{
	struct proc_ids processes = { 0 };
	struct survey survey = { 0 };
	char *path;

	if (request->program)
		survey_file(&survey, request->program);
	if (request->launched) {
		path = ptwrite_find_in_program(request->program);
		if (path)
			survey_file(&survey, path);
		free(path);
		return survey;
	}
	target_list_processes(request, &processes);
	for (size_t i = 0; i < processes.count; i++)
		survey_process(&survey, processes.ids[i]);
	free(processes.ids);
	return survey;
}

static bool lacks_stores(const struct survey *survey)
{
	return survey->has_ptwrites && !survey->has_stores;
}

static void configure(const struct source_request *request,
		      struct module_settings *settings)
{
	settings->window = settings->window ?: DEFAULT_WINDOW;
	settings->aux_size = MIN_AUX_SIZE;
	while (settings->aux_size <
	       WINDOWS_PER_AUX * MEMSAMP_PT_ACCESS_SIZE * request->window)
		settings->aux_size *= 2;
}

static uint32_t densest_ratio(const struct module_settings *settings)
{
	return howmany(ACCESSES_PER_STALL, settings->window);
}

static const struct module_driver driver = {
	.id = MEMSAMP_SOURCE_PT,
	.is_hardware = true,
	.configure = configure,
	.densest_ratio = densest_ratio,
	.open = pt_windows_open,
	.decode = pt_windows_decode,
	.close = pt_windows_close,
	.find_guards = pt_windows_find_guards,
};

static bool probe(struct source_reason *why)
{
	return module_probe(&driver, why);
}

/* What a wrapper will run is not known yet, so the user's word must do. */
static bool may_be_wrapper(const struct source_request *request)
{
	return request->is_named &&
	       (!request->program || ptwrite_may_come_later(request->program));
}

static bool honours(const struct source_request *request,
		    struct source_reason *why)
{
	struct survey survey = survey_target(request);

	if (!survey.has_ptwrites && survey.has_nops)
		return source_refuse(
			why,
			"the target has nops in place of ptwrite; instrument it without --nop");
	if (!survey.has_ptwrites && !may_be_wrapper(request))
		return source_refuse(
			why,
			"the target is not instrumented; see 'msctl instrument'");
	if (!request->loads && lacks_stores(&survey))
		return source_refuse(
			why,
			"the target's stores are not instrumented; use 'msctl instrument --stores'");
	return module_honours(&driver, request, why);
}

/* Or a report would show the loads as all accesses, and no stores as a fact. */
static void narrow_guard(struct mst_info *info, const char *limit)
{
	static char guard[MAX_GUARD_SIZE];
	bool has_guard = info->guard && *info->guard;

	snprintf(guard, sizeof(guard), "%s%s%s", limit, has_guard ? " " : "",
		 has_guard ? info->guard : "");
	info->guard = guard;
}

static void describe(const struct source_request *request,
		     struct mst_info *info)
{
	struct survey survey = survey_target(request);

	if (lacks_stores(&survey))
		info->capabilities &= ~MST_CAN_STORES;
	if (request->loads && request->stores && !survey.has_stores)
		narrow_guard(info, survey.has_ptwrites ?
					   "loads only" :
					   "instrumented accesses");
	module_describe(request, info);
}

static struct source_run *start(const struct source_request *request,
				struct sink *sink, int done_fd,
				struct source_reason *why)
{
	struct source_run *run = NULL;

	if (pt_claim_take(why))
		run = module_start(&driver, request, sink, done_fd, why);
	if (!run)
		pt_claim_drop();
	return run;
}

static void stop(struct source_run *run)
{
	module_stop(run);
	pt_claim_drop();
}

const struct source pt_source = {
	.name = "pt",
	.capabilities = MST_CAN_STORES | MST_CAN_ORDER,
	.options = OPTION_CGROUP | OPTION_LOADS | OPTION_STORES |
		   OPTION_FUNCTION | OPTION_WINDOW | OPTION_RATIO,
	.probe = probe,
	.honours = honours,
	.describe = describe,
	.start = start,
	.stop = stop,
};

static bool cpu_has_ptwrite(void)
{
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid_count(CPUID_PT_LEAF, 0, &eax, &ebx, &ecx, &edx) &&
	       ebx & bit_PTWRITE;
}

/* @fate is what the lack of ptwrite does to it. */
static bool can_run(const char *program, const char *fate,
		    struct source_reason *why)
{
	char *path;

	if (cpu_has_ptwrite())
		return true;
	path = ptwrite_find_in_program(program);
	if (!path || module_is_model()) {
		free(path);
		return true;
	}
	source_refuse(
		why,
		"%s is instrumented with ptwrite, which this CPU lacks, and %s of SIGILL; record the original instead",
		path, fate);
	free(path);
	return false;
}

bool pt_program_can_run(const char *program, struct source_reason *why)
{
	return can_run(program, "would die", why);
}

bool pt_explain_sigill(char **command, struct source_reason *why)
{
	bool is_explained = false;

	for (; *command && !is_explained; command++) {
		char *words = xstrdup(*command), *rest = words, *word;

		while (!is_explained && (word = strsep(&rest, SHELL_BREAKS)))
			is_explained = *word && !can_run(word, "has died", why);
		free(words);
	}
	return is_explained;
}
