/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF programs of plugin/probes.bpf.c report. */
#ifndef OBJECTS_PROBES_H
#define OBJECTS_PROBES_H

#include <linux/types.h>

#define PROBE_STACK_WORDS 256

/* By their arguments. Each probe has its function's as its cookie. */
enum probed_call {
	CALL_MALLOC,
	CALL_CALLOC,
	CALL_REALLOC,
	CALL_MEMALIGN,
	CALL_POSIX_MEMALIGN,
	CALL_MMAP,
	CALL_MREMAP,
	/* From here on, the return is not probed. */
	CALL_FREE,
	CALL_MUNMAP,
	CALL_RETURN,
};

struct probe_event {
	__u64 time_ns;
	__u32 tid;
	__u32 call;
	__u64 values[3]; /* the arguments, or the result */
	__u64 sp, bp;
	__u64 stack
		[]; /* on entry to a call that allocates; zero if unreadable */
};

struct probe_settings {
	__u64 namespace_device, namespace_inode; /* of the collector's pids */
	__u64 lost;
};

#endif
