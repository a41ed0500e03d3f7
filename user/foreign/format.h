/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Another tool's format is one file that defines a struct foreign_format, and
 * one line in formats.c. It takes bytes from @in->stream and hands what it
 * finds to the calls below.
 */
#ifndef FOREIGN_FORMAT_H
#define FOREIGN_FORMAT_H

#include <memsamp/model.h>

#include "stream/stream.h"
#include "symbol/symbol.h"

/* A format is recognised from this many bytes, or all that there are. */
#define FOREIGN_HEAD_SIZE (1U << 20)

/* One trace that is being read. */
struct foreign {
	struct stream *stream; /* decompressed, and at its start in open() */
	const char *path; /* of the file; NULL for a pipe */
	const char *binary; /* what --binary names, or NULL */
	/* What the user says where a format does not. */
	uint64_t load_address; /* of the binary, or 0 */
	unsigned int radix; /* of addresses with no "0x", or 0 */
	unsigned int block_shift; /* of block numbers */
	/*
	 * May change until the end, but start_ns only until the first window,
	 * which sets it if it is still 0. The source starts as the format's
	 * name. For strings that will not last, see foreign_keep().
	 */
	struct mst_info info;
	void *state; /* the format's */
};

struct foreign_format {
	const char *name; /* for --format */
	const char *description; /* a few words, for --help */
	bool is_vague; /* a file that is no trace may pass for one */
	bool joins_files; /* read() goes on with foreign_next_file() */
	bool (*recognise)(const uint8_t *head, size_t size);
	/* Returns 0, or what foreign_fail() did. close() follows either way. */
	int (*open)(struct foreign *in);
	/*
	 * Reads on a little: what it adds waits in memory until it returns.
	 * Returns 1 if there may be more, 0 at the end of a whole or a cut
	 * file, or what foreign_fail() did.
	 */
	int (*read)(struct foreign *in);
	void (*close)(struct foreign *in);
};

extern const struct foreign_format addresses_format;
extern const struct foreign_format block_numbers_format;
extern const struct foreign_format csv_format;
extern const struct foreign_format dinero_format;
extern const struct foreign_format drmemtrace_format;
extern const struct foreign_format gs_patterns_format;
extern const struct foreign_format lackey_format;
extern const struct foreign_format memgaze_format;
extern const struct foreign_format nvbit_format;
extern const struct foreign_format perf_format;
extern const struct foreign_format pinatrace_format;

/* A static access. */
struct foreign_site {
	uint32_t module; /* or MST_NO_ID */
	uint64_t offset; /* of the instruction in the module's file */
	uint64_t ip;
	uint32_t size;
	enum mst_kind kind;
	enum mst_class static_class;
	uint32_t implied_loads;
	/* For where the module cannot tell; NULL or 0 if not known. */
	const char *function;
	const char *file; /* must last as long as the reader */
	uint32_t line;
};

/*
 * Copies @module. The reader takes over @file and names the module's sites from
 * it; with NULL they go unnamed.
 */
uint32_t foreign_add_module(struct foreign *in, const struct mst_module *module,
			    struct symbol_file *file);
/* Equal sites get the same id, at the cost of a hash look-up. */
uint32_t foreign_add_site(struct foreign *in, const struct foreign_site *site);

/* These copy what they are given. A window has no path. */
void foreign_add_window(struct foreign *in, const struct mst_window *window);
void foreign_add_event(struct foreign *in, const struct mst_event *event);

/* A copy of @text, which may be NULL, that lasts as long as the reader. */
const char *foreign_keep(struct foreign *in, const char *text);
const char *foreign_keep_part(struct foreign *in, const char *text,
			      size_t size);

/* Replaces the stream with that of a folder's next file. False at the end. */
bool foreign_next_file(struct foreign *in);

/*
 * The file beside the trace whose name ends in @suffix (".binanlys") in place
 * of the trace's own ending, decompressed. NULL if there is none. *@name, for
 * messages, lasts as long as the reader. The caller closes the stream.
 */
struct stream *foreign_open_beside(struct foreign *in, const char *suffix,
				   const char **name);
/* The same for the file at @path, which starts from the trace's folder. */
struct stream *foreign_open_near(struct foreign *in, const char *path,
				 const char **name);

/*
 * Messages are "cause; remedy", in lower case; the file's name is put in front.
 * Of failures, and of cuts, the first counts.
 */

/* Returns a negative errno. */
int foreign_fail(struct foreign *in, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Whether so many loads and stores are more than memory has room for. */
bool foreign_are_too_many(struct foreign *in, size_t nr_sites);
/* What foreign_fail() returned, or 0: any call above may have failed. */
int foreign_error(struct foreign *in);
/* Marks the trace as incomplete; what was added stands. Returns 0. */
int foreign_cut(struct foreign *in, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* One line for the user, at once. */
void foreign_warn(struct foreign *in, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
