/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Processes, their names and their mappings, as a stream of mmap, comm, fork
 * and exit records describes them. Feed it in time order. It does no I/O.
 */
#ifndef DECODE_SPACES_H
#define DECODE_SPACES_H

#include <stddef.h>

#include <memsamp/model.h>

#define FILE_BUILD_ID_MAX 20
/* Four times what Linux allows a process by default; and of all processes. */
#define SPACE_MAPPINGS_MAX (1 << 18)
#define SPACES_MAPPINGS_MAX (1 << 22)
#define SPACES_OVERFLOW                                                        \
	"some code may lack names: the limit is 262,144 mappings for a process, and 4,194,304 in all"

/* What a mapping shows, with zero for what is not known. */
struct file_identity {
	const char *path; /* or "[vdso]" and the like; empty if anonymous */
	uint64_t device; /* as makedev() gives it */
	uint64_t inode;
	uint32_t build_id_size;
	uint8_t build_id[FILE_BUILD_ID_MAX];
};

/* One for each identity, whoever maps it. It lasts as long as the spaces. */
struct mapped_file {
	struct file_identity identity;
	size_t nr_mappings; /* that show it now */
	uint32_t module; /* the caller's; at first MST_NO_ID */
	void *data; /* the caller's; at first NULL */
	struct mapped_file *next;
};

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* of @start in the file */
	uint32_t protection; /* enum mst_protection */
	struct mapped_file *file; /* never NULL */
};

/* A process between one fork or exec and its next exec or its exit. */
struct address_space {
	uint32_t id; /* counts from 1 */
	uint32_t pid;
	uint32_t parent_pid; /* 0 if unknown */
	char name[16]; /* of the main thread; empty if unknown */
	bool has_exited; /* and has not been removed yet */
	bool announced; /* the caller's; at first false */
	struct mapping *mappings; /* in order of address */
	size_t nr_mappings;

	struct spaces *spaces;
	struct mapping *room; /* around them, at both ends */
	size_t room_size;
	size_t last_found;
	uint32_t *threads;
	size_t nr_threads;
	size_t threads_capacity;
	struct address_space *next;
};

struct spaces;

struct spaces *spaces_new(void);
void spaces_free(struct spaces *spaces);
/* Whether a mapping was ever left out, for being past a limit. */
bool spaces_overflowed(const struct spaces *spaces);

/* A space lasts until its process exits or calls exec. NULL if unknown. */
struct address_space *spaces_find(struct spaces *spaces, uint32_t pid);
/* As spaces_find(), but an unknown process is given an empty space. */
struct address_space *spaces_get(struct spaces *spaces, uint32_t pid);
/* In no order, from NULL to NULL. */
struct address_space *spaces_next(struct spaces *spaces,
				  const struct address_space *previous);

/*
 * A new thread if @pid is @parent_pid. Else a new process, with the name and
 * the mappings of its parent if that is known.
 */
struct address_space *spaces_fork(struct spaces *spaces, uint32_t pid,
				  uint32_t tid, uint32_t parent_pid);
/* A thread was named, or found. At an exec the process gets a new space. */
struct address_space *spaces_comm(struct spaces *spaces, uint32_t pid,
				  uint32_t tid, const char *name, bool is_exec);
/* The space goes with the last thread that fork and comm have told of. */
void spaces_exit(struct spaces *spaces, uint32_t pid, uint32_t tid);
/* The same, but it only sets has_exited: spaces_remove() is the caller's. */
void space_end_thread(struct address_space *space, uint32_t tid);
void spaces_remove(struct spaces *spaces, uint32_t pid);

/* Copies @identity if it is new. The kernel's "//anon" becomes "". */
struct mapped_file *spaces_file(struct spaces *spaces,
				const struct file_identity *identity);
/* Replaces what was at these addresses. An empty range is ignored. */
void space_map(struct address_space *space, const struct mapping *mapping);
/* NULL where nothing is mapped. Valid until the space next changes. */
const struct mapping *space_find(struct address_space *space, uint64_t address);

static inline uint64_t mapping_file_offset(const struct mapping *mapping,
					   uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

/* For the trace. Strings are borrowed; the host is the caller's to fill in. */
struct mst_event space_process_event(const struct address_space *space,
				     uint64_t time_ns);
struct mst_event space_mapping_event(const struct address_space *space,
				     const struct mapping *mapping,
				     uint64_t time_ns);

#endif
