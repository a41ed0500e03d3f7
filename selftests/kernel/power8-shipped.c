// SPDX-License-Identifier: GPL-2.0
/*
 * The shipped driver on QEMU, whose counters count only instructions and cycles.
 *
 * boot: ppc64le
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/abi.h"
#include "lib/tap.h"

static int open_counter(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = 0x10002,
	};

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

static void check_refusal(int error, const char *words, const char *name)
{
	struct session session;
	int result =
		session_start(&session, MEMSAMP_SOURCE_POWER8, WITH(A(ALL, 1)));

	if (!check(result == error && strstr(answer.message, words), "%s",
		   name))
		note("%d: %s", result, answer.message);
}

int main(void)
{
	int counter;

	check_refusal(
		-ENODEV, "count instructions but not loads",
		"it runs the counters, and sees that they are no POWER8's");
	counter = open_counter();
	check(counter >= 0, "perf has them after that");
	check_refusal(-EBUSY, "perf", "and keeps the driver out");
	close(counter);
	check_refusal(-ENODEV, "emulator", "until it lets go");
	return tap_end();
}
