/* SPDX-License-Identifier: GPL-2.0 */
/* A client of the module's raw interface, which shares no code with msctl. */
#ifndef SELFTESTS_ABI_H
#define SELFTESTS_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/memsamp.h>
#include <netlink/netlink.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_CPUS 32
#define MAX_SOURCES 8

/* A number or a flag, as @type has it; or @value bytes at @data. */
struct attribute {
	int type;
	uint64_t value;
	const void *data;
};

#define A(name, number) ((struct attribute){ MEMSAMP_A_##name, (number), NULL })
#define GUARDS(first, size)                                                    \
	((struct attribute){ MEMSAMP_A_GUARDS, (size), (first) })
/* Where one type comes twice, the later counts. */
#define WITH(...) ((const struct attribute[]){ __VA_ARGS__, { 0 } })

struct source_info {
	uint32_t id;
	bool usable;
	char name[16];
	char reason[256];
};

struct answer {
	char message[256]; /* the extended acknowledgement */
	unsigned int nr_replies;
	/* Of the last reply: each number, the first word of CPUS, 1 for a flag. */
	uint64_t values[MEMSAMP_A_MAX + 1];
	uint64_t counts[MEMSAMP_COUNT_MAX + 1];
	unsigned int nr_sources;
	struct source_info sources[MAX_SOURCES];
};

/* To the latest request. */
extern struct answer answer;

struct link {
	struct nl_sock *socket;
	int family;
};

void link_open(struct link *link);
struct nl_msg *new_request(const struct link *link, int command, int flags);
void put_attribute(struct nl_msg *msg, const struct attribute *attribute);
/* Frees @msg. This and the next return 0 or a negative errno. */
int exchange(const struct link *link, struct nl_msg *msg);
/* Each uses a new socket, and so the caller's present rights. */
int request(int command, const struct attribute *attributes);
int list_sessions(void);

/* The first that is usable and not @unwanted, or -1. */
int usable_source(int unwanted);

struct session {
	int fd;
	uint32_t id;
	size_t ring_size;
	/* NULL for a CPU that has no ring. */
	struct memsamp_control *control[MAX_CPUS];
	const char *data[MAX_CPUS];
};

/* Opens the device, starts and maps. After an error there is nothing to close. */
int session_start(struct session *session, int source,
		  const struct attribute *attributes);
void session_stop(const struct session *session);
void session_close(struct session *session);
uint64_t session_count(const struct session *session, enum memsamp_count count);
/* Takes a record from any ring, or gives NULL. It lasts until the next call. */
const struct memsamp_record *session_read(struct session *session, int *cpu);
/* What poll() reports within @timeout_ms. */
int session_poll(const struct session *session, int timeout_ms);

#endif
