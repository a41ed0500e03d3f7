/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rewrites an x86-64 ELF file so that it traces its accesses with ptwrite.
 *
 * Whole functions are copied to a new segment, and the originals stay where
 * they are. At each instruction a copy and its original are in the same state,
 * so control may pass between them anywhere: a jump that is not understood
 * lands in the original, which costs coverage and nothing else.
 */
#ifndef INSTRUMENT_INSTRUMENT_H
#define INSTRUMENT_INSTRUMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "symbol/symbol.h"

struct instrument_options {
	bool stores;
	bool no_proxies;
	bool nops;
	/* Trace only these parts of the file; with none, all of it. */
	struct symbol_range *ranges;
	size_t nr_ranges;
};

enum instrument_scope {
	LEFT_FUNCTION, /* it runs as it was */
	LEFT_PATH, /* some ways through a function are not traced */
	LEFT_ACCESS,
	NR_SCOPES,
};

/* Something that will not be traced. */
struct instrument_omission {
	uint64_t address;
	uint64_t offset;
	enum instrument_scope scope;
	const char *reason;
};

struct instrument_result {
	size_t functions; /* that were rewritten */
	size_t ptwrites;
	size_t by_class[MST_CLASS_IRREGULAR + 1]; /* traced instructions */
	size_t implied_loads;
	struct instrument_omission *omissions; /* in order of address */
	size_t nr_omissions;
};

struct instrumented;

/* Returns NULL and a reason, to follow "cannot instrument FILE: ". */
struct instrumented *instrument(int fd,
				const struct instrument_options *options,
				const char **refusal);
const struct instrument_result *
instrument_result(const struct instrumented *instrumented);
/* To an empty, seekable file. False, with errno, on failure. */
bool instrument_write(const struct instrumented *instrumented, int fd);
void instrument_free(struct instrumented *instrumented);

#endif
