// SPDX-License-Identifier: GPL-2.0
/* libFuzzer's entry points. FUZZ_TARGET names the target. */
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"
#include "util/alloc.h"

#define RUNS_PER_CHOICE 8

static const struct target targets[] = {
	{ "mst", fuzz_trace, mutate_trace, NULL },
	{ "summary", fuzz_summary, mutate_trace, NULL },
	{ "perf", fuzz_foreign, NULL, "perf" },
	{ "lackey", fuzz_foreign, NULL, "lackey" },
	{ "pinatrace", fuzz_foreign, NULL, "pinatrace" },
	{ "dinero", fuzz_foreign, NULL, "dinero" },
	{ "addresses", fuzz_foreign, NULL, "addresses" },
	{ "csv", fuzz_foreign, NULL, "csv" },
	{ "memgaze", fuzz_foreign, NULL, "memgaze" },
	{ "binary", fuzz_foreign, NULL, NULL },
	{ "replay", fuzz_replay, NULL, NULL },
	{ "instrument", fuzz_instrument, NULL, NULL },
	{ "ring", fuzz_ring, NULL, NULL },
	{ "options", fuzz_options, NULL, NULL },
};

static const struct target *target;

/*
 * All that the blind build tells libFuzzer: the sizes of accepted inputs. So
 * its runs do not change when unrelated code does.
 */
#ifndef __clang__
__attribute__((section("__libfuzzer_extra_counters")))
#endif
static volatile uint8_t accepted_sizes[256];

const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
			       unsigned int seed);

const char *__asan_default_options(void)
{
	return "quarantine_size_mb=32:malloc_context_size=8:handle_abort=1";
}

const char *__ubsan_default_options(void)
{
	return "print_stacktrace=1:abort_on_error=1";
}

void finding(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	dprintf(STDERR_FILENO, "ERROR: ");
	vdprintf(STDERR_FILENO, format, args);
	dprintf(STDERR_FILENO, "\n");
	va_end(args);
	abort();
}

struct input_bytes take_part(struct input_bytes *input)
{
	const uint8_t *end = memmem(input->data, input->size, PART_BREAK,
				    strlen(PART_BREAK));
	struct input_bytes part = { input->data,
				    end ? (size_t)(end - input->data) :
					  input->size };
	size_t taken = part.size + (end ? strlen(PART_BREAK) : 0);

	input->data += taken;
	input->size -= taken;
	return part;
}

void put_file(const char *name, struct input_bytes content)
{
	FILE *file = fopen(name, "we");

	if (!file ||
	    fwrite(content.data, 1, content.size, file) != content.size ||
	    fclose(file))
		finding("cannot write %s", name);
}

char *text_of(struct input_bytes input)
{
	return memcpy(xcalloc(input.size + 1, 1), input.data, input.size);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("FUZZ_TARGET"),
		   *folder = getenv("FUZZ_FOLDER");

	(void)argc;
	(void)argv;
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (name && !strcmp(name, targets[i].name))
			target = &targets[i];
	if (!target || !folder || chdir(folder))
		errx(2,
		     "set FUZZ_TARGET and FUZZ_FOLDER, as selftests/fuzz/run does");
	unsetenv("DEBUGINFOD_URLS");
	commands_init(getenv("FUZZ_LOUD"));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size && target->run(target, (struct input_bytes){ data, size - 1 },
				data[size - 1]))
		accepted_sizes[size % ARRAY_SIZE(accepted_sizes)] = 1;
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
			       unsigned int seed)
{
	uint8_t choice;

	if (size < 2 || max_size < 2)
		return LLVMFuzzerMutate(data, size, max_size);
	choice = data[--size];
	if (seed % RUNS_PER_CHOICE == 0)
		choice = seed / RUNS_PER_CHOICE;
	else if (target->mutate)
		size = target->mutate(data, size, max_size - 1,
				      seed / RUNS_PER_CHOICE);
	else
		size = LLVMFuzzerMutate(data, size, max_size - 1);
	data[size] = choice;
	return size + 1;
}
