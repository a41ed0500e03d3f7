/* SPDX-License-Identifier: GPL-2.0 */
/* A finding in sentences. */
#ifndef ADVICE_WORDING_H
#define ADVICE_WORDING_H

#include "analysis/advice/findings.h"

#define PASSAGE_MAX 1024

struct passage_text {
	char text[PASSAGE_MAX];
};

struct wording {
	const char *kind;
	const char *field; /* or NULL */
	struct passage_text evidence;
	struct passage_text suggestion;
};

/* With @is_brief it leaves out what is of second importance. */
struct wording word_finding(const struct evidence *evidence,
			    const struct finding *finding, bool is_brief);
/* Adds a sentence, or as much of it as fits. */
void say(struct passage_text *passage, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
