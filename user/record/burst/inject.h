/* SPDX-License-Identifier: GPL-2.0 */
/*
 * System calls made by a stopped thread on the collector's behalf. They run in
 * a stub in the padding after an executable segment, with signals blocked. If
 * the collector dies, the stub itself restores mask and registers.
 */
#ifndef BURST_INJECT_H
#define BURST_INJECT_H

#include "record/burst/burst.h"

#define STUB_BYTES 192
#define INJECT_DATA_BYTES 48

struct injection {
	struct thread *thread;
	uint64_t stub;
	uint64_t signal_mask;
	bool failed;
	bool must_trap; /* the kernel's signal code has to run afterwards */
	uint8_t padding[STUB_BYTES];
};

/* The thread is in native code, and its stop holds no signal of the program's. */
bool inject_begin(struct injection *injection, struct thread *thread);
/* Copies up to INJECT_DATA_BYTES for a call to read, and gives their address. */
uint64_t inject_data(struct injection *injection, const void *data,
		     size_t size);
/* Returns the call's result, or a negative errno. */
long inject_call(struct injection *injection, long number,
		 const uint64_t args[6]);
#define INJECT(injection, number, ...)                                         \
	inject_call(injection, number, (const uint64_t[6]){ __VA_ARGS__ })
void inject_end(struct injection *injection);

/* Takes a thread from the entry of a system call to just before it. */
bool inject_postpone_syscall(struct thread *thread);

#endif
