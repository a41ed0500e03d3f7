/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The library that is preloaded into a launched program which runs natively. It
 * passes each call of the allocator on, and notes it in the arena. It takes no
 * lock, keeps no descriptor or thread, and leaves errno alone.
 */
#ifndef PLUGIN_PRELOAD_H
#define PLUGIN_PRELOAD_H

#include <stdbool.h>
#include <sys/types.h>

#include "record/objects/arena.h"

#define EXPORTED __attribute__((visibility("default")))

/* NULL until it is mapped. */
extern struct arena *arena;

/* Where a hook was called from. */
struct caller {
	void *const *frame; /* the hook's own */
	uint64_t back;
};

#define CALLER                                                                 \
	((struct caller){ __builtin_frame_address(0),                          \
			  (uintptr_t)__builtin_return_address(0) })

/* Set while the thread is in a hook: what happens inside is not noted. */
extern __thread bool is_in_hook;

/* These are for a thread that has set that. */
void log_change(enum heap_op_type type, const void *address, size_t bytes,
		uint64_t ticks);
void log_block(enum heap_op_type type, const void *address, size_t bytes,
	       struct caller caller);
/* In the child, which must not go on in its parent's chunk. */
void log_forget_chunk(void);

/* Returns how many return addresses it wrote: 1 to CALL_STACK_MAX. */
unsigned int unwind(struct caller caller, uint64_t *returns);
void unwind_forget_code(void);

/* Tells the arena, if there is one, of allocations that may pass us by. */
void hooks_start(void);
/* The programs that this one runs are to load the first of @preloads too. */
void exec_start(const char *preloads);
void shell_start(void);

typedef int exec_runner(char *const *environment, void *context);
/* Calls @runner with the environment for @program: environ, or a longer one. */
int exec_through(const char *program, exec_runner *runner, void *context);

#endif
