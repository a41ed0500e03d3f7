// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "record/burst/hazard.h"
#include "record/burst/region.h"
#include "util/alloc.h"

/*
 * The first group returns to another place or in another task, which would
 * start with our registers. hazard_needs_stop() lets some of the rest through.
 */
static const short asked[] = {
	SYS_clone,    SYS_clone3,	 SYS_fork,	   SYS_vfork,
	SYS_execve,   SYS_execveat,	 SYS_rt_sigreturn,

	SYS_munmap,   SYS_mprotect,	 SYS_mremap,	   SYS_shmat,
	SYS_mlockall, SYS_pkey_mprotect, SYS_setrlimit,	   SYS_prlimit64,
	SYS_prctl,    SYS_arch_prctl,	 SYS_seccomp,	   SYS_ptrace,
	SYS_brk,      SYS_madvise,
};

void hazard_sort_syscalls(uint8_t table[NR_SYSCALLS], bool timed)
{
	memset(table, timed ? SYSCALL_LEAVE : SYSCALL_RUN, NR_SYSCALLS);
	if (timed)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(asked); i++)
		table[asked[i]] = SYSCALL_ASK;
	table[SYS_mmap] = SYSCALL_MMAP;
	/* Also stands for all higher numbers. */
	table[NR_SYSCALLS - 1] = SYSCALL_ASK;
}

static enum hazard range_hazard(const struct space *space, uint64_t start,
				uint64_t size, bool executable)
{
	if (size && region_overlaps(&space->region, start, size))
		return HAZARD_CLASH;
	return executable || (size && space->opened &&
			      image_overlaps_code(&space->image, start, size)) ?
		       HAZARD_REMAP :
		       HAZARD_NONE;
}

/* Returns false for a call that is not about mappings or their limit. */
static bool memory_hazard(const struct space *space, int number,
			  const uint64_t args[4], enum hazard *hazard)
{
	switch (number) {
	case SYS_mmap:
		*hazard = range_hazard(space, args[0],
				       args[3] & MAP_FIXED ? args[1] : 0,
				       args[2] & PROT_EXEC);
		return true;
	case SYS_mprotect:
	case SYS_pkey_mprotect:
		*hazard = range_hazard(space, args[0], args[1],
				       args[2] & PROT_EXEC);
		return true;
	case SYS_munmap:
		*hazard = range_hazard(space, args[0], args[1], false);
		return true;
	case SYS_mremap:
		*hazard = range_hazard(space, args[0], args[1],
				       args[3] & MREMAP_FIXED);
		return true;
	case SYS_shmat:
		*hazard = range_hazard(space, 0, 0,
				       args[2] & (SHM_EXEC | SHM_REMAP));
		return true;
	case SYS_brk:
	case SYS_madvise:
		*hazard = HAZARD_NONE;
		return true;
	case SYS_setrlimit:
		*hazard = args[0] == RLIMIT_AS ? HAZARD_LIMIT : HAZARD_NONE;
		return true;
	case SYS_prlimit64:
		*hazard = args[1] == RLIMIT_AS && args[2] ? HAZARD_LIMIT :
							    HAZARD_NONE;
		return true;
	default:
		return false;
	}
}

bool hazard_needs_stop(const struct space *space, int number,
		       const uint64_t args[4])
{
	enum hazard hazard;

	return !memory_hazard(space, number, args, &hazard) || hazard;
}

bool hazard_is_privileged(const char *path)
{
	struct stat status;

	if (!geteuid() || stat(path, &status))
		return false;
	return (status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
	       (status.st_mode & S_ISGID && status.st_gid != getegid()) ||
	       getxattr(path, "security.capability", NULL, 0) > 0;
}

static enum hazard exec_hazard(const struct thread *thread, int folder,
			       uint64_t name_address)
{
	const struct space *space = thread->space;
	char name[PATH_MAX] = "", path[PATH_MAX + 64];
	int used = snprintf(path, sizeof(path), "/proc/%d/", thread->tid);

	/* A short read is fine: the name may end just before a hole. */
	if (!space->opened || pread(space->image.memory_fd, name,
				    sizeof(name) - 1, (off_t)name_address) <= 0)
		return HAZARD_NONE;
	if (name[0] == '/')
		snprintf(path + used, sizeof(path) - used, "root%s", name);
	else if (folder == AT_FDCWD)
		snprintf(path + used, sizeof(path) - used, "cwd/%s", name);
	else
		snprintf(path + used, sizeof(path) - used, "fd/%d%s%s", folder,
			 name[0] ? "/" : "", name);
	return hazard_is_privileged(path) ? HAZARD_SETUID : HAZARD_NONE;
}

static enum hazard filter_hazard(const struct thread *thread)
{
	return burst_of(thread)->request.allow_seccomp ? HAZARD_NONE :
							 HAZARD_SECCOMP;
}

static enum hazard prctl_hazard(const struct thread *thread,
				const uint64_t args[4])
{
	switch (args[0]) {
	case PR_SET_SECCOMP:
		/* Libraries probe for support with no filter at all. */
		return args[1] == SECCOMP_MODE_STRICT || args[2] ?
			       filter_hazard(thread) :
			       HAZARD_NONE;
	case PR_SET_TSC:
		return args[1] == PR_TSC_ENABLE ? HAZARD_NONE : HAZARD_SECCOMP;
	case PR_SET_SYSCALL_USER_DISPATCH:
		return args[1] ? HAZARD_SECCOMP : HAZARD_NONE;
	default:
		return HAZARD_NONE;
	}
}

enum hazard hazard_at_entry(const struct thread *thread)
{
	const struct user_regs_struct *regs = &thread->regs;
	const uint64_t args[] = { regs->rdi, regs->rsi, regs->rdx, regs->r10 };
	int number = (int)regs->orig_rax;
	enum hazard hazard;

	if (memory_hazard(thread->space, number, args, &hazard))
		return hazard;
	switch (number) {
	case SYS_mlockall:
		return HAZARD_CLASH;
	case SYS_arch_prctl:
		return HAZARD_RESTRICT;
	case SYS_prctl:
		return prctl_hazard(thread, args);
	case SYS_seccomp:
		return (args[0] == SECCOMP_SET_MODE_STRICT && !args[1]) ||
				       (args[0] == SECCOMP_SET_MODE_FILTER &&
					args[2]) ?
			       filter_hazard(thread) :
			       HAZARD_NONE;
	case SYS_execve:
		return exec_hazard(thread, AT_FDCWD, args[0]);
	case SYS_execveat:
		return exec_hazard(thread, (int)args[0], args[1]);
	case SYS_clone:
		return args[0] & CLONE_UNTRACED ? HAZARD_TRACES_SELF :
						  HAZARD_NONE;
	case SYS_ptrace:
		return args[0] == PTRACE_TRACEME ? HAZARD_TRACES_SELF :
		       args[0] == PTRACE_ATTACH || args[0] == PTRACE_SEIZE ?
						   HAZARD_TRACES_OTHERS :
						   HAZARD_NONE;
	default:
		return HAZARD_NONE;
	}
}
