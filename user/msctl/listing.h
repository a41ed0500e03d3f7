/* SPDX-License-Identifier: GPL-2.0 */
/* What status, stop and doctor share in listing things. */
#ifndef MSCTL_LISTING_H
#define MSCTL_LISTING_H

#include <jansson.h>
#include <stdio.h>

#include "record/registry.h"

/* Not an exit status: the command goes on. */
#define LISTING_READY (-1)

/* For a command that takes only --json and --help. */
int listing_parse(int argc, char **argv, const char *help, bool *json);

/* JSON must be UTF-8, which names of files need not be. */
json_t *listing_text(const char *text);
/* Prints and frees @root. */
void listing_print_json(json_t *root);

/* "process", "cgroup" or "all". */
const char *listing_target_name(const struct session_state *state);
/* A table of the live sessions. */
void listing_print_sessions(const struct registry_list *list, FILE *out);

#endif
