/* SPDX-License-Identifier: GPL-2.0 */
/* Picks the source for a request, and says why. */
#ifndef RECORD_CHOICE_H
#define RECORD_CHOICE_H

#include "record/registry.h"

struct choice {
	const struct source *source; /* NULL if none will do */
	/* One line: why that one (empty if it was named), or why none. */
	char text[4096];
};

/* In both, @sessions are those that are recording already. */
void choose_named(const struct source_entry *entry,
		  const struct source_request *request,
		  const struct registry_list *sessions, struct choice *choice);
/* The first in @table that works here and honours all of @request. */
void choose_first(const struct source_entry *table,
		  const struct source_request *request,
		  const struct registry_list *sessions, struct choice *choice);

#endif
