// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "instrument/copy.h"
#include "instrument/entries.h"
#include "instrument/extension.h"
#include "instrument/hazards.h"
#include "instrument/survey.h"
#include "instrument/switches.h"
#include "util/alloc.h"

struct instrumented {
	struct program program;
	struct extension extension;
};

static const char too_large[] =
	"its code and data would span more than the 2 GiB that an instruction can reach; record it with --source burst";

static const char *read_input(struct program *program, int fd)
{
	const char *refusal = image_load(&program->image, fd);

	if (refusal || (refusal = hazard_of_file(&program->image)))
		return refusal;
	if (extension_start(&program->image) - program->image.base > INT32_MAX)
		return too_large;
	if (!frames_read(&program->frames, &program->image))
		return "its unwind information is damaged or of an unknown kind; record it with --source burst";
	survey(program);
	return NULL;
}

static void plan(struct program *program, uint64_t address)
{
	/* A table may lead into another routine, and split a block there. */
	for (size_t i = 0; i < program->nr_routines; i++) {
		struct routine *routine = &program->routines[i];

		if (routine->is_chosen && routine->jumps_indirectly &&
		    !routine->hazard)
			switches_find(program, routine);
	}
	for (size_t i = 0; i < program->nr_routines; i++) {
		struct routine *routine = &program->routines[i];

		if (!routine->is_chosen)
			continue;
		if (!routine->hazard)
			routine->hazard = hazard_of_routine(program, routine);
		if (routine->hazard) {
			program_omit(program, LEFT_FUNCTION, routine->start,
				     routine->hazard);
			continue;
		}
		copy_plan(program, routine, address);
		address = routine->copy + routine->copy_size;
		program->result.functions++;
	}
}

static int compare_omissions(const void *left, const void *right)
{
	const struct instrument_omission *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return strcmp(a->reason, b->reason);
}

static const char *rewrite(struct program *program, struct extension *extension)
{
	struct instrument_result *result = &program->result;
	struct part *code = &extension->code;
	const char *refusal;

	code->address = extension_start(&program->image);
	plan(program, code->address);
	if (!result->functions)
		return "it has no function that can be rewritten safely; record it with --source burst";
	if (!copy_emit(program, &code->bytes, code->address))
		return too_large;
	if ((refusal = extension_finish(extension, program)))
		return refusal;
	if (extension->rest.address - program->image.base > INT32_MAX)
		return too_large;

	/* Only now may the original code change. */
	switches_redirect(program);
	for (size_t i = 0; i < program->nr_routines; i++)
		if (program->routines[i].pieces)
			entries_patch(program, &program->routines[i]);
	if (result->nr_omissions)
		qsort(result->omissions, result->nr_omissions,
		      sizeof(*result->omissions), compare_omissions);
	return NULL;
}

struct instrumented *instrument(int fd,
				const struct instrument_options *options,
				const char **refusal)
{
	struct instrumented *instrumented = xcalloc(1, sizeof(*instrumented));
	struct program *program = &instrumented->program;

	program->options = options;
	if ((*refusal = read_input(program, fd)) ||
	    (*refusal = rewrite(program, &instrumented->extension))) {
		instrument_free(instrumented);
		return NULL;
	}
	return instrumented;
}

const struct instrument_result *
instrument_result(const struct instrumented *instrumented)
{
	return &instrumented->program.result;
}

bool instrument_write(const struct instrumented *instrumented, int fd)
{
	return extension_write(&instrumented->extension,
			       &instrumented->program.image, fd);
}

void instrument_free(struct instrumented *instrumented)
{
	program_free(&instrumented->program);
	extension_free(&instrumented->extension);
	free(instrumented);
}
