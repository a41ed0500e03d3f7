// SPDX-License-Identifier: GPL-2.0
/*
 * A program whose seccomp filter kills it for any call that it does not make
 * itself.  With the option "lenient" the filter allows everything.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "harness.h"

#define ALLOW(name)                                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                 \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static void confine(unsigned int otherwise)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, nr)),
		ALLOW(access),
		ALLOW(brk),
		ALLOW(close),
		ALLOW(creat),
		ALLOW(exit_group),
		ALLOW(fstat),
		ALLOW(getrandom),
		ALLOW(getrusage),
		ALLOW(newfstatat),
		ALLOW(write),
		BPF_STMT(BPF_RET | BPF_K, otherwise),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		skip("the kernel has no seccomp filters");
}

uint64_t workload_round(bool first)
{
	if (first) {
		churn(5000000);
		confine(has_option("lenient") ? SECCOMP_RET_ALLOW :
						SECCOMP_RET_KILL_PROCESS);
	}
	return churn(100000);
}
