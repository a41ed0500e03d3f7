/* SPDX-License-Identifier: GPL-2.0 */
/* What the core asks of a source, and what a source may ask of the core. */
#ifndef MEMSAMP_SOURCE_H
#define MEMSAMP_SOURCE_H

#include "refuse.h"
#include "session.h"

struct memsamp_source {
	enum memsamp_source_id id;
	const char *name;
	bool is_hardware; /* such sources admit one session between them */
	bool exports_registers; /* which needs CAP_SYS_PTRACE */
	bool uses_aux;
	u32 default_window;
	u32 max_window;
	size_t cpu_size; /* of its zeroed part of each struct memsamp_cpu */

	/*
	 * These three run under memsamp_lock and may sleep.
	 *
	 * probe() returns 0 and a bit for each enum memsamp_event that it has,
	 * if the source works here. It sets @why either way.
	 * create() checks the settings against the rings, and takes what it
	 * needs; destroy() gives that back, once no CPU calls the source.
	 */
	int (*probe)(u32 *events, const char **why);
	int (*create)(struct memsamp_session *session, const char **why);
	void (*destroy)(struct memsamp_session *session);

	/*
	 * The rest runs on @cpu itself with interrupts off, and never nested.
	 *
	 * cpu_start() and cpu_stop() frame a CPU's part in the session. They
	 * also run as it goes offline and back, around suspend, and before a
	 * reboot or kexec; no target is entered then. cpu_start() may refuse.
	 */
	int (*cpu_start)(struct memsamp_cpu *cpu, const char **why);
	void (*cpu_stop)(struct memsamp_cpu *cpu);

	/*
	 * These frame a turn of cpu->task, which need not be current. They may
	 * run under the runqueue's lock, so they wake nobody. No window stays
	 * open after leave(). New settings or guards bring a leave() and an
	 * enter().
	 */
	void (*enter)(struct memsamp_cpu *cpu);
	void (*leave)(struct memsamp_cpu *cpu, enum memsamp_end end);
	/* Optional: cpu->task is about to take a signal. */
	void (*signal)(struct memsamp_cpu *cpu);
};

extern const struct memsamp_source memsamp_step_source;
extern const struct memsamp_source memsamp_pt_source;
extern const struct memsamp_source memsamp_pebs_source;
extern const struct memsamp_source memsamp_power8_source;

/* Those of this architecture, up to a NULL. */
extern const struct memsamp_source *const memsamp_sources[];

/*
 * What follows is for a CPU's own use, between enter() and leave(). It is safe
 * in an NMI, if the source keeps its NMI out of its other calls.
 */

static inline void *memsamp_source_data(struct memsamp_cpu *cpu)
{
	return cpu->source_data;
}

static inline void memsamp_count(struct memsamp_cpu *cpu,
				 enum memsamp_count count, u64 amount)
{
	WRITE_ONCE(cpu->counts[count], cpu->counts[count] + amount);
}

/* Evenly spread from half of @mean to one and a half times it. */
static inline u64 memsamp_vary(struct memsamp_cpu *cpu, u64 mean)
{
	return mean - mean / 2 +
	       mul_u64_u32_shr(mean | 1, prandom_u32_state(&cpu->random), 32);
}

/* Ask before each window: credentials and cgroups change within a turn. */
bool memsamp_may_sample(struct memsamp_cpu *cpu);

/* Refuses rings too small for a record with @size bytes of data. */
int memsamp_window_check(const struct memsamp_session *session, size_t size,
			 const char **why);
/*
 * Opens a window if there is room for up to @size bytes of data. If there is
 * not, the source waits, and tells memsamp_hold_back() what it went without.
 */
bool memsamp_window_open(struct memsamp_cpu *cpu, size_t size);
void memsamp_hold_back(struct memsamp_cpu *cpu, u64 windows);
/* @size is a multiple of 8. */
void memsamp_window_append(struct memsamp_cpu *cpu, const void *data,
			   size_t size);
/*
 * Hands the window to the reader. The source gives the end, unit, weight and
 * count of @record, and the start if that was before the opening.
 */
void memsamp_window_close(struct memsamp_cpu *cpu,
			  struct memsamp_record *record);

#endif
