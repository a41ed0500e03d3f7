/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of memsamp.ko: generic netlink for control, and rings mapped
 * from /dev/memsamp for data. See Documentation/reference/abi.md.
 *
 * Enumerators are only ever appended, and structures keep their layout.
 */
#ifndef _UAPI_LINUX_MEMSAMP_H
#define _UAPI_LINUX_MEMSAMP_H

#include <linux/types.h>

#define MEMSAMP_DEVICE "/dev/memsamp"
#define MEMSAMP_GENL_NAME "memsamp"
#define MEMSAMP_GENL_VERSION 1

enum memsamp_command {
	MEMSAMP_CMD_UNSPEC,
	/* Reply: a SOURCE_INFO for each source, RING_LIMIT, [MODEL]. */
	MEMSAMP_CMD_CAPABILITIES,
	/*
	 * FD, SOURCE, one of PID, CGROUP_FD and ALL, and any of ON_EXEC to
	 * GUARDS. Reply: the session.
	 */
	MEMSAMP_CMD_START,
	/* ID. The rings stay readable. Reply: the session, with final counts. */
	MEMSAMP_CMD_STOP,
	/* ID; or, as a dump, every session that the caller may see. */
	MEMSAMP_CMD_GET,
	/* FD, and any of RATIO, BUDGET and GUARDS. */
	MEMSAMP_CMD_SET,
};

enum memsamp_attribute {
	MEMSAMP_A_UNSPEC,
	MEMSAMP_A_PAD,
	MEMSAMP_A_ID, /* u32 */
	MEMSAMP_A_FD, /* u32: the sender's open MEMSAMP_DEVICE */
	MEMSAMP_A_SOURCE, /* u32: enum memsamp_source_id */
	MEMSAMP_A_PID, /* u32: a process, with all its descendants */
	MEMSAMP_A_CGROUP_FD, /* u32: the sender's open cgroup v2 folder */
	MEMSAMP_A_ALL, /* flag: every process */
	MEMSAMP_A_ON_EXEC, /* flag: sample PID from its next exec on */
	MEMSAMP_A_EVENT, /* u32: enum memsamp_event */
	MEMSAMP_A_MIN_LATENCY, /* u32: cycles, for MEMSAMP_EVENT_LATENCY */
	MEMSAMP_A_WINDOW, /* u32: accesses; for step, instructions */
	MEMSAMP_A_RATIO, /* u32: N, to see one in N */
	MEMSAMP_A_BUDGET, /* u32: millionths of the targets' time, for step */
	MEMSAMP_A_SEED, /* u64 */
	MEMSAMP_A_RING_SIZE, /* u32: bytes for each CPU, a power of two */
	MEMSAMP_A_AUX_SIZE, /* u32: likewise; 0 unless the source uses it */
	MEMSAMP_A_WATERMARK, /* u32: unread bytes in a ring that wake poll() */
	MEMSAMP_A_GUARDS, /* struct memsamp_guard[]: replaces all earlier */

	/* Only in replies. */
	MEMSAMP_A_CPUS, /* u32[]: a bitmap of the CPUs that have a ring */
	MEMSAMP_A_UID, /* u32: who opened the device */
	MEMSAMP_A_STOPPED, /* flag */
	MEMSAMP_A_COUNTS, /* nest: a u64 for each enum memsamp_count */
	MEMSAMP_A_SOURCE_INFO, /* nest: enum memsamp_source_attribute */
	MEMSAMP_A_RING_LIMIT, /* u64: bytes that one user's rings may take */
	MEMSAMP_A_MODEL, /* flag: a test build, on a model of the hardware */
	MEMSAMP_A_CGROUP_ID, /* u64: the target, as its folder's inode number */

	__MEMSAMP_A_MAX,
	MEMSAMP_A_MAX = __MEMSAMP_A_MAX - 1
};

enum memsamp_source_attribute {
	MEMSAMP_SOURCE_A_UNSPEC,
	MEMSAMP_SOURCE_A_ID, /* u32: enum memsamp_source_id */
	MEMSAMP_SOURCE_A_NAME, /* string */
	MEMSAMP_SOURCE_A_USABLE, /* flag */
	MEMSAMP_SOURCE_A_REASON, /* string: why it is or is not */
	MEMSAMP_SOURCE_A_EVENTS, /* u32: a bit for each enum memsamp_event */
	MEMSAMP_SOURCE_A_MAX_WINDOW, /* u32 */

	__MEMSAMP_SOURCE_A_MAX,
	MEMSAMP_SOURCE_A_MAX = __MEMSAMP_SOURCE_A_MAX - 1
};

/* Totals of a session, over all CPUs. */
enum memsamp_count {
	MEMSAMP_COUNT_UNSPEC,
	MEMSAMP_COUNT_PAD,
	MEMSAMP_COUNT_WINDOWS, /* opened: each is one record in a ring */
	MEMSAMP_COUNT_HELD_BACK, /* windows or points that found no room */
	MEMSAMP_COUNT_LOST, /* episodes: hardware lost data, or a suspend */
	MEMSAMP_COUNT_INVALID, /* samples with no valid user-mode address */
	MEMSAMP_COUNT_DENIED, /* times that the rights did not reach a target */
	MEMSAMP_COUNT_MISSED, /* children not followed, for want of memory */
	MEMSAMP_COUNT_TARGET_NS, /* time that targets spent on CPUs */
	MEMSAMP_COUNT_COST_NS, /* of that, what step took */

	__MEMSAMP_COUNT_MAX,
	MEMSAMP_COUNT_MAX = __MEMSAMP_COUNT_MAX - 1
};

enum memsamp_source_id {
	MEMSAMP_SOURCE_STEP,
	MEMSAMP_SOURCE_PT,
	MEMSAMP_SOURCE_PEBS,
	MEMSAMP_SOURCE_POWER8,
};

enum memsamp_event {
	MEMSAMP_EVENT_ACCESSES,
	MEMSAMP_EVENT_LOADS,
	MEMSAMP_EVENT_STORES,
	MEMSAMP_EVENT_LATENCY,
	MEMSAMP_EVENT_L1_MISS,
	MEMSAMP_EVENT_LLC_MISS,
};

#define MEMSAMP_BUDGET_WHOLE 1000000
#define MEMSAMP_BUDGET_DEFAULT 20000
#define MEMSAMP_BUDGET_MAX 500000
#define MEMSAMP_RING_SIZE_MAX (1U << 28)
#define MEMSAMP_GUARDS_MAX 256

/*
 * Code that is worth sampling in a process, until its next exec. A process
 * without a guard is sampled everywhere, and hardware may let more through.
 */
struct memsamp_guard {
	__u32 pid;
	__u32 reserved; /* 0 */
	__u64 start;
	__u64 end; /* exclusive */
};

/* Each is mapped whole, shared, and by itself. */
enum memsamp_area_id {
	MEMSAMP_AREA_CONTROL, /* one page: struct memsamp_control */
	MEMSAMP_AREA_DATA, /* read-only: records */
	MEMSAMP_AREA_AUX, /* read-only: what hardware writes by itself */
};

#define MEMSAMP_AREA_SHIFT 28
#define MEMSAMP_CPU_SHIFT 30
#define MEMSAMP_MMAP_OFFSET(cpu, area)                                         \
	((__u64)(cpu) << MEMSAMP_CPU_SHIFT | (__u64)(area)                     \
						     << MEMSAMP_AREA_SHIFT)

/*
 * Byte counts that only grow: index the area with them modulo its size. Load
 * the head with acquire, and store the tail with release.
 */
struct memsamp_cursor {
	__u64 head; /* written by the kernel */
	__u64 reserved1[15];
	__u64 tail; /* written by the reader */
	__u64 reserved2[15];
};

struct memsamp_control {
	struct memsamp_cursor data;
	struct memsamp_cursor aux;
};

/* Why a window ended, or why it is empty. */
enum memsamp_end {
	MEMSAMP_END_FULL,
	MEMSAMP_END_SWITCH, /* the thread left the CPU */
	MEMSAMP_END_EXIT, /* it ended, or called exec */
	MEMSAMP_END_CHANGE, /* the session's settings changed */
	MEMSAMP_END_SIGNAL, /* or a fault that leads to one */
	MEMSAMP_END_SYSCALL,
	MEMSAMP_END_INSTRUCTION, /* the next cannot be read, or stepped unseen */
	MEMSAMP_END_GUARD,
	MEMSAMP_END_DEBUGGER, /* the thread is traced, or steps itself */
	MEMSAMP_END_32BIT,
	MEMSAMP_END_LOST, /* the hardware failed, or was taken by another */
};

enum memsamp_unit {
	MEMSAMP_UNIT_UNKNOWN,
	MEMSAMP_UNIT_ACCESSES,
	MEMSAMP_UNIT_NANOSECONDS, /* of the targets' time on this CPU */
	MEMSAMP_UNIT_EVENTS,
};

/*
 * One window, or one batch of points, of one thread. Its source's data follow.
 * A record may wrap around the end of the area.
 */
struct memsamp_record {
	__u32 size; /* with this header; a multiple of 8 */
	__u8 source; /* enum memsamp_source_id */
	__u8 end; /* enum memsamp_end */
	__u8 unit; /* enum memsamp_unit */
	__u8 reserved;
	__u32 pid; /* in the namespace from which the session was started */
	__u32 tid;
	__u64 start_ns; /* CLOCK_MONOTONIC */
	__u64 end_ns;
	__u64 weight; /* what it stands for, with what was held back before it */
	__u64 held_back; /* on this CPU, since its last record */
	__u32 count; /* of the steps or points that follow */
	__u32 ratio; /* the setting under which it ended */
};

/* The data of MEMSAMP_SOURCE_STEP: the steps, and then a memsamp_step_end. */

#define MEMSAMP_STEP_CODE_SIZE 15
/* In memsamp_step.flags: a struct memsamp_step_vectors follows. */
#define MEMSAMP_STEP_VECTORS 0x80
/* Likewise: how many bytes of code could be read. */
#define MEMSAMP_STEP_SIZE_MASK 0x0f

/* An instruction that ran, or one round of a string, and the state before it. */
struct memsamp_step {
	__u64 ip;
	__u64 regs[16]; /* numbered as in the encoding: rax, rcx, rdx, rbx... */
	__u8 code[MEMSAMP_STEP_CODE_SIZE];
	__u8 flags;
};

struct memsamp_step_vectors {
	__u8 mask[32]; /* the vector or opmask register that picks the lanes */
	__u8 index[64]; /* of a gather or a scatter */
};

struct memsamp_step_end {
	__u64 ip; /* where the last step led */
	__u64 fs_base;
	__u64 gs_base;
};

/* The other sources' data: memsamp_pt.h, memsamp_pebs.h and memsamp_power8.h */

#endif
