// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/burst/attach.h"
#include "record/burst/hazard.h"
#include "record/burst/ptrace.h"
#include "record/burst/sandbox.h"
#include "record/burst/seize.h"
#include "record/burst/sieve.h"
#include "record/burst/space.h"
#include "record/burst/thread.h"
#include "record/burst/trigger.h"
#include "record/burst/unseen.h"
#include "record/target.h"
#include "util/clock.h"
#include "util/files.h"

/* A child that is to be debugged has its debugger within so much CPU time. */
#define NEWBORN_CPU_NS NS_PER_MS
/* For all newborns together, since threads that have stopped for us wait too. */
#define NEWBORN_WAIT_NS (200 * NS_PER_MS)
#define STARVED_WAIT_NS (2 * NS_PER_S)

#define YAMA_SETTING "kernel.yama.ptrace_scope"

/* 0 where there is no Yama, as that restricts nothing either. */
static int yama_scope(void)
{
	char line[8];

	read_first_line("/proc/sys/kernel/yama/ptrace_scope", line,
			sizeof(line));
	return atoi(line);
}

static bool can_trace_child(void)
{
	pid_t parent = getpid(), child = fork();
	bool traced;

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() == parent)
			pause();
		_exit(0);
	}
	if (child < 0)
		return false;
	traced = !ptrace_call(PTRACE_SEIZE, child, 0, 0);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return traced;
}

bool attach_probe(struct source_reason *why)
{
	int scope = yama_scope();

	if (!can_trace_child())
		return source_refuse(
			why,
			"ptrace is denied (" YAMA_SETTING
			" is %d): it must be 0 or 1, or 2 for root, and a container must allow ptrace",
			scope);
	snprintf(why->text, sizeof(why->text), "needs no root, module or PMU%s",
		 scope == 1 && geteuid() ?
			 "; `start` needs root while " YAMA_SETTING " is 1" :
			 "");
	return true;
}

static bool is_32bit(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	unsigned char ident[EI_NIDENT];
	bool narrow;

	if (fd < 0)
		return false;
	narrow = read(fd, ident, sizeof(ident)) == sizeof(ident) &&
		 !memcmp(ident, ELFMAG, SELFMAG) &&
		 ident[EI_CLASS] == ELFCLASS32;
	close(fd);
	return narrow;
}

static bool check_program(const char *path, struct source_reason *why)
{
	if (is_32bit(path))
		return source_refuse(
			why,
			"%s is a 32-bit program, and only 64-bit ones can be recorded: rebuild it for x86-64",
			path);
	if (hazard_is_privileged(path))
		return source_refuse(
			why,
			"%s is setuid, setgid or has capabilities, which it would lose if traced: record it as root",
			path);
	return true;
}

static bool explain_denial(pid_t pid, struct source_reason *why)
{
	struct proc_status status;
	int scope = yama_scope();

	if (!proc_status(pid, &status))
		return source_refuse(
			why, "no process %d: check the pid with ps", pid);
	if (status.tracer)
		return source_refuse(
			why,
			"process %d is already traced by %d, and can have only one tracer: end that debugger or session first",
			pid, status.tracer);
	if (geteuid() && status.uid != geteuid())
		return source_refuse(
			why,
			"ptrace is denied: process %d belongs to another user; run as that user (with " YAMA_SETTING
			" at 0) or with sudo",
			pid);
	if (scope == 3 || (scope && geteuid()))
		return source_refuse(
			why,
			"ptrace is denied: Yama's " YAMA_SETTING " is %d; %s",
			scope,
			scope == 3 ?
				"only a reboot lowers it" :
				"use sudo, set it to 0, or launch the program with `msctl record`");
	return source_refuse(
		why,
		"ptrace is denied, though not by Yama's " YAMA_SETTING
		": process %d is not dumpable or a security policy forbids it; try as root, with CAP_SYS_PTRACE",
		pid);
}

/* After ptrace_seize() has failed. */
static bool explain_failure(pid_t pid, struct source_reason *why)
{
	if (errno == EDEADLK)
		return source_refuse(
			why, "process %d is in the middle of an exec", pid);
	return explain_denial(pid, why);
}

static bool check_seccomp(const struct source_request *request,
			  const struct proc_status *target,
			  struct source_reason *why)
{
	if (request->allow_seccomp || !target->seccomp_filters ||
	    sandbox_is_harmless(target, request->launched))
		return true;
	return source_refuse(
		why,
		"process %d runs under a seccomp filter, which could kill it for our system calls: pass --allow-seccomp if it is known to permit them",
		target->pid);
}

/* Returns a living thread of the target and its @status, or else 0. */
static pid_t check_target(const struct source_request *request,
			  struct proc_status *status, struct source_reason *why)
{
	pid_t pid = request->pid, tid = target_find_thread(pid, status, why);
	char exe[32];

	if (!tid)
		return 0;
	snprintf(exe, sizeof(exe), "/proc/%d/exe", tid);
	if (status->shadow_stack && !request->launched)
		source_refuse(
			why,
			"process %d uses a shadow stack, which translated calls would break: run it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK",
			pid);
	else if (is_32bit(exe))
		source_refuse(
			why,
			"process %d is a 32-bit program, and only 64-bit ones can be recorded: rebuild it for x86-64",
			pid);
	else if (check_seccomp(request, status, why))
		return tid;
	return 0;
}

/* Opening its memory takes the same rights as tracing it, and stops nothing. */
static bool may_trace(pid_t tid)
{
	int fd = proc_open(tid, "mem", O_RDONLY);

	return fd >= 0 && !close(fd);
}

bool attach_honours(const struct source_request *request,
		    struct source_reason *why)
{
	struct proc_status status;
	pid_t tid;

	if (request->mode == MODE_SPATIAL && !sieve_is_supported())
		return source_refuse(
			why,
			"--mode spatial needs a CPU with BMI2 and SSE 4.2: use --mode counted");
	if (request->launched)
		return check_program(request->program, why);
	tid = check_target(request, &status, why);
	return tid &&
	       ((!status.tracer && may_trace(tid)) || explain_denial(tid, why));
}

/* Returns how many it found. One that a seized thread makes is traced anyway. */
static int seize_new_threads(struct space *space, enum mst_cause *missed)
{
	struct proc_ids threads = { 0 };
	struct proc_status status;
	int found = 0;

	proc_list_threads(space->pid, &threads);
	for (size_t i = 0; i < threads.count; i++) {
		pid_t tid = threads.ids[i];
		enum mst_cause cause;

		if (thread_find(space->burst, tid))
			continue;
		if (ptrace_seize(tid)) {
			thread_create(space, space->pid, tid, false);
			found++;
			continue;
		}
		cause = errno == EDEADLK ? MST_CAUSE_ATTACH :
					   MST_CAUSE_DEBUGGER;
		if (proc_status(tid, &status) && status.has_memory &&
		    status.tracer != gettid())
			*missed = cause;
	}
	free(threads.ids);
	return found;
}

static void begin_threads(struct space *space)
{
	enum mst_cause missed = MST_CAUSE_NONE;
	struct thread *thread;

	while (seize_new_threads(space, &missed))
		;
	if (missed)
		space_refuse(space, missed);
	for_each_thread_in(thread, space) {
		if (!is_timed(space->burst))
			unseen_begin(thread, MST_CAUSE_ATTACH);
		trigger_attach(thread);
	}
}

static struct space *add_process(struct burst *burst, pid_t pid, pid_t tid)
{
	struct space *space = space_create(burst, pid);

	space->blind = true;
	thread_create(space, pid, tid, false);
	return space;
}

/* As between a vfork and the exec. */
static bool borrows_memory(const struct proc_status *status)
{
	return !syscall(SYS_kcmp, status->pid, status->parent, KCMP_VM, 0, 0);
}

/* To see a debugger at its work would end the recording. */
static bool traces_any(pid_t pid, const struct proc_ids *family)
{
	struct proc_status status, tracer;

	for (size_t i = 0; i < family->count; i++)
		if (proc_status(family->ids[i], &status) && status.tracer &&
		    proc_status(status.tracer, &tracer) && tracer.pid == pid)
			return true;
	return false;
}

static bool attach_descendant(struct burst *burst, pid_t pid,
			      const struct proc_ids *family,
			      struct source_reason *why)
{
	struct source_request request = burst->request;
	struct proc_status status;
	pid_t tid;

	request.pid = pid;
	tid = check_target(&request, &status, why);
	if (!tid)
		return false;
	if (borrows_memory(&status))
		return source_refuse(
			why, "process %d runs in its parent's memory", pid);
	if (traces_any(pid, family))
		return source_refuse(why, "process %d is a debugger", pid);
	if (!ptrace_seize(tid))
		return explain_failure(tid, why);
	begin_threads(add_process(burst, pid, tid));
	return true;
}

/* One that a seized process has made since is traced already. */
static bool needs_attaching(pid_t pid)
{
	struct proc_status status;

	return pid != getppid() && proc_living_thread(pid, &status) &&
	       status.tracer != gettid();
}

static bool is_running(pid_t pid)
{
	struct proc_status status;

	return proc_status(pid, &status) && status.state == 'R';
}

/*
 * Between our seizing a thread and its first stop, ptrace by it or on it would
 * fail. So a newborn is left alone until both it and its parent stand still.
 * A busy parent may never do that, but a runnable newborn only lacks a turn.
 */
static void await_newborn(pid_t pid, uint64_t began_ns)
{
	const struct timespec pause = ns_to_timespec(200 * NS_PER_US);
	struct proc_status status;

	while (proc_status(pid, &status) && proc_cpu_ns(pid) < NEWBORN_CPU_NS) {
		uint64_t waited_ns = now_ns() - began_ns;

		if (!(waited_ns < NEWBORN_WAIT_NS &&
		      is_running(status.parent)) &&
		    !(waited_ns < STARVED_WAIT_NS && is_running(pid)))
			return;
		nanosleep(&pause, NULL);
	}
}

/* Until none is new, since they fork meanwhile. */
static void attach_descendants(struct burst *burst)
{
	const uint64_t began_ns = now_ns();
	struct map tried = { 0 };
	bool found = true, warned = false;

	while (found) {
		struct proc_ids family = { 0 };
		struct source_reason why;

		found = false;
		target_list_processes(&burst->request, &family);
		for (size_t i = 0; i < family.count; i++) {
			pid_t pid = family.ids[i];

			if (map_get(&tried, pid) || !needs_attaching(pid))
				continue;
			map_put(&tried, pid, true);
			await_newborn(pid, began_ns);
			if (attach_descendant(burst, pid, &family, &why)) {
				found = true;
			} else if (!warned && needs_attaching(pid)) {
				sink_warn(burst->sink,
					  "a descendant is left out: %s",
					  why.text);
				warned = true;
			}
		}
		free(family.ids);
	}
	map_clear(&tried);
}

bool attach_target(struct burst *burst, struct source_reason *why)
{
	struct proc_status status;
	pid_t tid = check_target(&burst->request, &status, why);
	struct space *space;

	if (!tid)
		return false;
	burst->seccomp_filters = burst->request.allow_seccomp ?
					 UINT_MAX :
					 status.seccomp_filters;
	if (!ptrace_seize(tid))
		return explain_denial(tid, why);
	space = add_process(burst, burst->request.pid, tid);
	space->dormant = burst->request.launched;
	if (!space->dormant) {
		begin_threads(space);
		attach_descendants(burst);
	}
	return true;
}
