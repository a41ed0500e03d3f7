// SPDX-License-Identifier: GPL-2.0
/*
 * The ring while a source fills it: waking, stalling, and a spoilt control page.
 *
 * boot: x86-6.1 x86-6.12
 */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define RING_SIZE (1 << 16)
#define WATERMARK (1 << 15)
#define PATIENCE_MS 60000

static struct session session;
static pid_t target;

static struct {
	uint64_t records, held_back, foreign, disordered, kernel_words;
	uint64_t last_ns[MAX_CPUS];
} seen;

static void start(void)
{
	memset(&seen, 0, sizeof(seen));
	require(!session_start(&session, MEMSAMP_SOURCE_STEP,
			       WITH(A(PID, target), A(WINDOW, 16),
				    A(BUDGET, MEMSAMP_BUDGET_MAX),
				    A(RING_SIZE, RING_SIZE),
				    A(WATERMARK, WATERMARK))));
}

/* Small negative numbers are no addresses. */
static unsigned int count_kernel_words(const struct memsamp_record *record)
{
	const char *at = (const char *)(record + 1);
	const struct memsamp_step_end *end;
	unsigned int found = 0;

	for (uint32_t i = 0; i < record->count; i++) {
		const struct memsamp_step *step = (const void *)at;

		found += step->ip >> 63;
		for (size_t r = 0; r < ARRAY_SIZE(step->regs); r++)
			found += step->regs[r] >> 48 == 0xffff &&
				 (int64_t)step->regs[r] < -(1 << 20);
		at += sizeof(*step);
		if (step->flags & MEMSAMP_STEP_VECTORS)
			at += sizeof(struct memsamp_step_vectors);
	}
	end = (const void *)at;
	require((const char *)(end + 1) == (const char *)record + record->size);
	return found + (end->ip >> 63) + (end->fs_base >> 63) +
	       (end->gs_base >> 63);
}

/* Returns how many records it has read since the start. */
static uint64_t drain(void)
{
	const struct memsamp_record *record;
	int cpu;

	while ((record = session_read(&session, &cpu))) {
		seen.records++;
		seen.held_back += record->held_back;
		seen.foreign += record->pid != (uint32_t)target;
		seen.disordered += record->start_ns < seen.last_ns[cpu] ||
				   record->end_ns < record->start_ns;
		seen.last_ns[cpu] = record->end_ns;
		seen.kernel_words += count_kernel_words(record);
	}
	return seen.records;
}

static uint64_t unread(void)
{
	const volatile struct memsamp_cursor *cursor =
		&session.control[1]->data;

	return cursor->head - cursor->tail;
}

static uint64_t held_back(void)
{
	return session_count(&session, MEMSAMP_COUNT_HELD_BACK);
}

static void check_stalled_reader(void)
{
	static char before[RING_SIZE];
	uint64_t held, records;

	check_eq(POLLIN, session_poll(&session, PATIENCE_MS), "poll wakes");
	check(unread() >= WATERMARK, "once the watermark is reached");
	check(eventually(held_back()), "a full ring holds windows back");
	memcpy(before, session.data[1], RING_SIZE);
	held = held_back();
	let_run(target, 2000);
	check(held_back() > held, "and goes on counting them");
	check(!memcmp(before, session.data[1], RING_SIZE),
	      "nothing is overwritten in two seconds");

	records = drain();
	check(eventually(drain() > records), "reading makes it go on");
	/* A roomy ring's last record tells of all that were held back. */
	do {
		held = held_back();
		records = drain();
		require(eventually(drain() > records));
	} while (held_back() != held);
	check(seen.held_back >= held, "records tell what was held back");

	session_stop(&session);
	check(session_poll(&session, 0) & POLLHUP, "poll tells of the stop");
	check_eq(session_count(&session, MEMSAMP_COUNT_WINDOWS), drain(),
		 "every window that opened is read");
	check(seen.held_back <= held_back(), "none is held back twice");
	check_eq(0, seen.foreign + seen.disordered,
		 "all are the target's, in order of time");
	check_eq(0, session_poll(&session, 0) & POLLIN,
		 "an empty ring wakes nobody");
}

static void check_garbage(void)
{
	struct memsamp_control *control = session.control[1];
	unsigned short seed[3] = { 4, 5, 6 };
	uint64_t windows, held, head;

	require(eventually(held_back()));
	head = control->data.head;
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < getpagesize(); i++)
			((volatile char *)control)[i] = (char)nrand48(seed);
		let_run(target, 5);
	}
	check(session_poll(&session, 0) & POLLERR,
	      "garbage in the control page gives an error");
	held = held_back();
	require(eventually(held_back() > held));
	windows = session_count(&session, MEMSAMP_COUNT_WINDOWS);
	let_run(target, 50);
	check_eq(windows, session_count(&session, MEMSAMP_COUNT_WINDOWS),
		 "and windows are held back meanwhile");

	/* Tails near the truth, on either side of it and at odd bytes. */
	control->data.tail = control->data.head = head;
	for (int round = 0; round < 50; round++) {
		control->data.tail =
			__atomic_load_n(&control->data.head, __ATOMIC_ACQUIRE) +
			1000 - nrand48(seed) % RING_SIZE;
		let_run(target, 1);
	}
	check(session_count(&session, MEMSAMP_COUNT_WINDOWS) > windows,
	      "a tail that could be true lets it go on");
}

/* Room is reserved for a window's worst case, most of this ring. */
static void check_full_below_watermark(void)
{
	require(!session_start(&session, MEMSAMP_SOURCE_STEP,
			       WITH(A(PID, target), A(WINDOW, 256),
				    A(BUDGET, MEMSAMP_BUDGET_MAX),
				    A(RING_SIZE, RING_SIZE),
				    A(WATERMARK, RING_SIZE))));
	require(eventually(held_back()) && unread() < RING_SIZE);
	check_eq(POLLIN, session_poll(&session, 0),
		 "a ring that holds back wakes its reader below the watermark");
	session_close(&session);
}

static void check_suspend(void)
{
	uint64_t records;

	if (access("/sys/power/pm_test", W_OK)) {
		skip("suspend", "this kernel cannot rehearse one");
		return;
	}
	start();
	write_file("/sys/module/suspend/parameters/pm_test_delay", "0");
	write_file("/sys/power/pm_test", "freezer");
	write_file("/sys/power/state", "freeze");
	write_file("/sys/power/pm_test", "none");
	records = drain();
	check(eventually(drain() > records), "sampling outlasts a suspend");
	check(session_count(&session, MEMSAMP_COUNT_LOST) > 0,
	      "whose gap is counted as a loss");
	session_close(&session);
}

/* Half of its time is in the kernel, where ticks land too. */
static void call_kernel(void)
{
	for (;;)
		syscall(SYS_getppid);
}

static void check_kernel_addresses(void)
{
	target = spawn(call_kernel);
	start();
	require(eventually(drain() >= 500));
	check_eq(0, seen.kernel_words,
		 "no kernel address is in the windows around system calls");
	end_process(target);
	check(session_poll(&session, 0) & POLLHUP,
	      "poll tells of the target's end");
	session_close(&session);
}

int main(void)
{
	pin(0, 0);
	target = spawn(spin);
	pin(target, 1);
	start();
	check_stalled_reader();
	session_close(&session);

	start();
	check_garbage();
	session_close(&session);

	check_full_below_watermark();
	check_suspend();
	end_process(target);

	check_kernel_addresses();
	return tap_end();
}
