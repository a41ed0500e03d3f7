/* SPDX-License-Identifier: GPL-2.0 */
/* What formats of one record a line share: noise, mistakes and cut ends. */
#ifndef FOREIGN_TEXT_H
#define FOREIGN_TEXT_H

#include "foreign/batch.h"
#include "foreign/lines.h"

enum verdict {
	LINE_RECORD,
	LINE_IGNORED, /* the format's own, but holds no record */
	LINE_OTHER, /* such as a title or the program's output */
	LINE_STUMP, /* the same, unless the file ends in it */
	LINE_WRONG, /* meant as a record */
};

enum action {
	DOES_LOAD = 1 << 0,
	DOES_STORE = 1 << 1,
	DOES_FETCH = 1 << 2, /* of the instruction at ip */
	DOES_UNKNOWN = 1 << 3, /* an access, but of which kind is not said */
};

/* One line's fields, as far as the format has them. */
struct row {
	unsigned int does; /* enum action */
	uint64_t ip;
	uint64_t addr;
	uint32_t size;
	uint64_t window;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	uint32_t module;
	uint64_t time_ns;
	double weight;
};

struct text;

struct syntax {
	size_t state_size; /* of a structure that starts with a struct text */
	const char *form; /* of a record, for messages */
	/* Its records look like nothing else, so a few of them are proof. */
	bool is_distinctive;
	bool is_relative; /* as for program_open() */
	bool keeps_blanks; /* at the ends of a line */
	/* Also runs on a file's head, with no @text->in, to recognise it. */
	enum verdict (*parse)(struct text *text, struct span line,
			      struct row *row);

	/* The rest is optional. This replaces text_apply(). */
	void (*apply)(struct text *text, const struct row *row);
	/* Takes lines straight from the stream, while they are plain ones. */
	void (*hurry)(struct text *text);
	void (*finish)(struct text *text);
};

struct text {
	struct foreign *in;
	const struct syntax *syntax;
	struct lines lines;
	struct batch *batch;
	uint64_t ip; /* of the last fetch */
	char complaint[256]; /* parse() may say why a line is wrong */

	uint64_t nr_records;
	uint64_t lengths; /* a bit for each that a record's line has had */
	bool ends_in_address; /* a cut record may still read as a whole one */
	uint64_t nr_unknown; /* accesses of an unknown kind */
	uint64_t nr_others;
	uint64_t nr_titles; /* the others before the first record */
	uint64_t first_other;
	struct excerpt first_other_text;
};

/* Parses a file's head, and returns the state, which the caller frees. */
struct text *text_survey(const struct syntax *syntax, const uint8_t *head,
			 size_t size);
bool text_recognise(const struct syntax *syntax, const uint8_t *head,
		    size_t size);

/* For a struct foreign_format. */
int text_open(struct foreign *in, const struct syntax *syntax);
int text_read(struct foreign *in);
void text_close(struct foreign *in);

void text_apply(struct text *text, const struct row *row);
/* Returns LINE_WRONG. */
enum verdict text_complain(struct text *text, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The enum action that a word such as "R" or "store" means, or 0. */
unsigned int text_action(struct span word);
/* A size in decimal. */
bool text_size(struct span field, uint32_t *size);

#endif
