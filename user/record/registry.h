/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The list of sessions. Each has two files in its user's private folder: a
 * socket while its collector lives, and a note that says how it ended. The note
 * is written at the start, and says "killed" until the collector knows better.
 */
#ifndef RECORD_REGISTRY_H
#define RECORD_REGISTRY_H

#include <stddef.h>

#include "record/source.h"
#include "record/state.h"

/* One byte. The answer is a state; to a stop, once the file is complete. */
enum request {
	REQUEST_STATUS = 's',
	REQUEST_STOP = 'q',
};

struct registry_entry {
	int folder;
	uid_t owner;
	bool is_live;
	bool is_silent; /* live, but stopped or of another version */
	bool was_told; /* that it has ended */
	struct session_state state;
};

struct registry_list {
	struct registry_entry *entries;
	size_t count;
	size_t capacity;
	int *folders;
	size_t nr_folders;
};

/* The collector's side. */

/* Opens this user's folder, and makes it if need be. -1 on failure. */
int registry_open(struct source_reason *why);
/* Enters the session. Returns its listening socket, or -1 with errno set. */
int registry_join(int folder, const struct session_state *state);
/* The next client that may ask, and its request; -1 if there is none. */
int registry_accept(int listener, enum request *request);
void registry_leave(int folder, const struct session_state *state);

/* Everyone else's. */

/* This user's sessions, or for root everyone's. Reaps what is stale. */
void registry_read(struct registry_list *list);
void registry_list_free(struct registry_list *list);
/* Brings @entry up to date. */
void registry_ask(struct registry_entry *entry, enum request request);
void registry_mark_told(const struct registry_entry *entry);
void registry_forget(int folder, int id);

#endif
