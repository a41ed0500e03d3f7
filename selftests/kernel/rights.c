// SPDX-License-Identifier: GPL-2.0
/*
 * Who may start, see, stop and map a session.
 *
 * boot: x86-6.1 x86-6.12
 * boot: ppc64le --model
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <linux/capability.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define USER 1000
#define PERFMON (1ULL << CAP_PERFMON)
#define PTRACE (1ULL << CAP_SYS_PTRACE)

static struct session roots;
static int source;

static int try_start(const struct attribute *attributes)
{
	struct session session;
	int err = session_start(&session, source, attributes);

	if (!err)
		session_close(&session);
	return err;
}

static bool is_denied(const struct attribute *attributes, const char *reason)
{
	return try_start(attributes) == -EPERM &&
	       strstr(answer.message, reason);
}

static void check_roots_is_out_of_reach(const char *who)
{
	char path[64];

	close(roots.fd);
	check_eq(0, list_sessions(), "%s lists no session of another", who);
	check_eq(-EPERM, request(MEMSAMP_CMD_GET, WITH(A(ID, roots.id))),
		 "%s cannot ask for it", who);
	check_eq(-EPERM, request(MEMSAMP_CMD_STOP, WITH(A(ID, roots.id))),
		 "%s cannot stop it", who);
	check_eq(-EBADF,
		 request(MEMSAMP_CMD_SET, WITH(A(FD, roots.fd), A(RATIO, 9))),
		 "%s cannot change it", who);
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getppid(), roots.fd);
	check(open(path, O_RDWR) < 0 && errno == EACCES,
	      "%s cannot get its descriptor to map it", who);
}

static void as_plain_user(void)
{
	become(USER, 0);
	check_eq(0, request(MEMSAMP_CMD_CAPABILITIES, NULL),
		 "a plain user may ask what the module can do");
	check_eq(-EPERM, try_start(WITH(A(PID, getpid()))),
		 "but cannot start a session");
	check_roots_is_out_of_reach("a plain user");
}

static void as_root_of_a_namespace(void)
{
	become(USER, 0);
	require(!unshare(CLONE_NEWUSER | CLONE_NEWNET));
	write_file("/proc/self/uid_map", "0 1000 1");
	require(geteuid() == 0);
	check_eq(-EPERM, try_start(WITH(A(PID, getpid()))),
		 "a user namespace's root cannot start a session");
	check_roots_is_out_of_reach("a user namespace's root");
}

static void look_for_roots(void)
{
	check_eq(0, list_sessions(),
		 "a container's root lists no session of the host");
	check(request(MEMSAMP_CMD_STOP, WITH(A(ID, roots.id))) < 0,
	      "and cannot stop one");
}

static void as_root_of_a_container(void)
{
	require(!unshare(CLONE_NEWPID));
	use_capabilities(0);
	in_child(look_for_roots);
}

static void as_perfmon_beside_root(void)
{
	become(USER, PERFMON);
	check_roots_is_out_of_reach("CAP_PERFMON");
}

static void as_receiver_of_the_descriptor(void)
{
	become(USER, 0);
	check(mmap(NULL, roots.ring_size, PROT_READ, MAP_SHARED, roots.fd,
		   MEMSAMP_MMAP_OFFSET(0, MEMSAMP_AREA_DATA)) != MAP_FAILED,
	      "whoever is given a session's descriptor can map it");
}

static void as_perfmon(void)
{
	int group = open("/sys/fs/cgroup", O_RDONLY);

	become(USER, PERFMON);
	check(is_denied(WITH(A(PID, getppid())), "another user's"),
	      "CAP_PERFMON does not reach another user's process");
	check(is_denied(WITH(A(PID, getppid()), A(ON_EXEC, 1)),
			"another user's"),
	      "not even from its next exec on");
	check(is_denied(WITH(A(ALL, 1)), "all processes"), "nor all processes");
	check(is_denied(WITH(A(CGROUP_FD, group)), "cgroup"), "nor a cgroup");
	if (source == MEMSAMP_SOURCE_STEP)
		check(is_denied(WITH(A(PID, getpid())), "registers"),
		      "nor the registers that step shows");
	require(!prctl(PR_SET_DUMPABLE, 0));
	check(is_denied(WITH(A(PID, getpid())), "protected"),
	      "nor its own process, if that is not dumpable");
}

/* The rights are the opener's, whoever sends the request. */
static void as_root_with_a_weak_descriptor(void)
{
	int fd;

	use_capabilities(PERFMON);
	fd = open(MEMSAMP_DEVICE, O_RDWR);
	use_capabilities(UINT64_MAX);
	check(is_denied(WITH(A(FD, fd), A(ALL, 1)), "all processes"),
	      "a descriptor gains no rights in root's hands");
}

static void as_perfmon_and_ptrace(void)
{
	struct session own;

	become(USER, PERFMON | PTRACE);
	if (!check_eq(0, session_start(&own, source, WITH(A(PID, getppid()))),
		      "with CAP_SYS_PTRACE it reaches another user's process"))
		return;
	check_eq(USER, answer.values[MEMSAMP_A_UID], "as a session of its own");
	use_capabilities(0);
	check_eq(0, request(MEMSAMP_CMD_STOP, WITH(A(ID, own.id))),
		 "which its owner needs no capability to stop");
	session_close(&own);
}

int main(void)
{
	source = usable_source(-1);
	if (source < 0)
		skip_all("no source is usable here");

	require(!session_start(&roots, source, WITH(A(PID, 1))));
	in_child(as_plain_user);
	in_child(as_root_of_a_namespace);
	in_child(as_root_of_a_container);
	in_child(as_perfmon_beside_root);
	in_child(as_receiver_of_the_descriptor);
	check(list_sessions() == 1 && !answer.values[MEMSAMP_A_STOPPED],
	      "root's session has outlived all that");
	session_close(&roots);

	in_child(as_perfmon);
	in_child(as_root_with_a_weak_descriptor);
	in_child(as_perfmon_and_ptrace);
	return tap_end();
}
