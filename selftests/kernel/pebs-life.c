// SPDX-License-Identifier: GPL-2.0
/*
 * One PEBS session among other tasks, guests, hotplug and suspend. The model
 * objects to any register that is not as it was whenever a CPU loses power.
 *
 * boot: x86-6.1 x86-6.12 --model
 */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "lib/pebs.h"

#define RATIO 10
#define TIMES 2000
#define SWITCH "/sys/devices/system/cpu/cpu1/online"

static bool samples_on(int cpu)
{
	struct harvest got;

	pin(0, cpu);
	plant_loads(TIMES);
	set_ratio(RATIO);
	got = read_rings();
	return got.timed && got.timed == got.loads && !got.strays &&
	       got.counted_loads == TIMES;
}

static void plant_forever(void)
{
	for (;;)
		plant(100, MEMSAMP_PLANT(MEMSAMP_PLANT_L2, 77));
}

static void check_bystander(pid_t bystander)
{
	int wrong = 0;

	pin(bystander, 0);
	for (int i = 0; i < 5; i++) {
		let_run(bystander, 1);
		wrong += !samples_on(0);
	}
	check_eq(0, wrong, "a task that shares the CPU is not seen or counted");
}

static void check_guest(void)
{
	struct harvest got;

	plant(TIMES, MEMSAMP_PLANT_GUEST | MEMSAMP_PLANT(0, PLANTED_LATENCY));
	set_ratio(RATIO);
	got = read_rings();
	check(got.guest_turns == 1 && !got.loads && !got.counted_loads,
	      "PEBS stops before a thread enters a guest");
	check(samples_on(0),
	      "and is back in its next turn, though KVM has reset the DS area");
}

static void check_suspend(void)
{
	if (access("/sys/power/pm_test", W_OK)) {
		skip("it samples after a suspend", "the kernel has no pm_test");
		return;
	}
	write_file("/sys/module/suspend/parameters/pm_test_delay", "0");
	write_file("/sys/power/pm_test", "freezer");
	write_file("/sys/power/state", "freeze");
	write_file("/sys/power/pm_test", "none");
	check(samples_on(0) && samples_on(1), "it samples after a suspend");
}

/* An orphan, since a session takes in its target's descendants. */
static pid_t spawn_bystander(void)
{
	int ends[2];
	pid_t pid;

	require(!pipe(ends));
	if (!fork()) {
		pid = spawn(plant_forever);
		_exit(write(ends[1], &pid, sizeof(pid)) != sizeof(pid));
	}
	require(read(ends[0], &pid, sizeof(pid)) == sizeof(pid));
	require(wait(NULL) > 0);
	return pid;
}

int main(void)
{
	pid_t bystander = spawn_bystander();
	struct session second;

	require(!start_pebs(A(EVENT, MEMSAMP_EVENT_LATENCY), A(RATIO, RATIO)));
	check_bystander(bystander);
	require(!kill(bystander, SIGKILL));
	check(session_start(&second, MEMSAMP_SOURCE_PEBS, WITH(A(ALL, 1))) ==
			      -EBUSY &&
		      strstr(answer.message, "another session"),
	      "a second session is refused");
	check_guest();

	check(samples_on(1), "it samples on the second CPU");
	pin(0, 0);
	write_file(SWITCH, "0");
	check(samples_on(0), "on the first, while the second is offline");
	write_file(SWITCH, "1");
	check(samples_on(1), "and on the second when that is back");
	check_suspend();

	session_close(&session);
	return tap_end();
}
