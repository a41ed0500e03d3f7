/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzzer's targets share. Each runs in a scratch folder. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An input of several files has this between them. */
#define PART_BREAK "\n--8<--\n"

struct input_bytes {
	const uint8_t *data;
	size_t size;
};

struct target {
	const char *name;
	/*
	 * @choice is the input's last byte, which picks the command and its
	 * options. Returns whether the rest was accepted.
	 */
	bool (*run)(const struct target *target, struct input_bytes input,
		    uint8_t choice);
	/* Optional: as LLVMFuzzerCustomMutator(), without the choice. */
	size_t (*mutate)(uint8_t *data, size_t size, size_t max_size,
			 unsigned int seed);
	const char *format; /* of another tool, for --format */
};

bool fuzz_trace(const struct target *, struct input_bytes, uint8_t);
bool fuzz_summary(const struct target *, struct input_bytes, uint8_t);
bool fuzz_foreign(const struct target *, struct input_bytes, uint8_t);
bool fuzz_instrument(const struct target *, struct input_bytes, uint8_t);
bool fuzz_options(const struct target *, struct input_bytes, uint8_t);
bool fuzz_replay(const struct target *, struct input_bytes, uint8_t);
bool fuzz_ring(const struct target *, struct input_bytes, uint8_t);

size_t mutate_trace(uint8_t *data, size_t size, size_t max_size,
		    unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Splits off the next file of @input, which is empty if there is none. */
struct input_bytes take_part(struct input_bytes *input);
void put_file(const char *name, struct input_bytes content);
/* The caller frees it. */
char *text_of(struct input_bytes input);

/* Ends the run with a finding. */
void finding(const char *format, ...)
	__attribute__((format(printf, 1, 2), noreturn));

/* Takes stdout and stderr over. With @is_loud, each command is shown. */
void commands_init(bool is_loud);
/* Runs a command of msctl, which must say why if it fails. */
bool run_words(int argc, char **argv);
/* The same, from words with one blank between them. */
bool run_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
