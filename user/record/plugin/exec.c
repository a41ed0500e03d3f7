// SPDX-License-Identifier: GPL-2.0
/*
 * The environment no longer names this library, so it is added again for each
 * program that can take it. All of this may run after vfork().
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/objects/fitness.h"
#include "record/plugin/preload.h"

/* The longer environment is built on the stack. */
#define VARIABLES_MAX 1024
#define PRELOADS_MAX 1024

struct exec_call {
	const char *program;
	bool searches;
	char *const *argv;
	/* For posix_spawn() alone. */
	bool spawns;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
	/* For any other way to run it. */
	exec_runner *runner;
	void *context;
};

struct call_at {
	int folder;
	const char *path; /* NULL for fexecve() */
	char *const *argv;
	int flags;
};

/* With other rights than at first, a program may not open the library. */
struct rights {
	uid_t uids[3];
	gid_t gids[3];
	uint64_t bounding_set;
};

static char library[sizeof(ARENA_PLACEHOLDER)];
static ino_t library_inode;
static struct rights first_rights;

static struct {
	__typeof__(execve) *execve, *execvpe;
	__typeof__(posix_spawn) *spawn, *spawnp;
	__typeof__(fexecve) *fexecve;
} next;

static void look_up(void)
{
	next.execvpe = dlsym(RTLD_NEXT, "execvpe");
	next.spawn = dlsym(RTLD_NEXT, "posix_spawn");
	next.spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
	next.fexecve = dlsym(RTLD_NEXT, "fexecve");
	next.execve = dlsym(RTLD_NEXT, "execve");
}

static struct rights get_rights(void)
{
	struct rights rights = { 0 };

	getresuid(&rights.uids[0], &rights.uids[1], &rights.uids[2]);
	getresgid(&rights.gids[0], &rights.gids[1], &rights.gids[2]);
	for (unsigned long i = 0; !rights.uids[1] && i < 64; i++)
		rights.bounding_set |= (uint64_t)(prctl(PR_CAPBSET_READ, i) > 0)
				       << i;
	return rights;
}

static ino_t inode_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

void exec_start(const char *preloads)
{
	size_t length = strcspn(preloads, ":");

	look_up();
	if (length >= sizeof(library))
		return;
	memcpy(library, preloads, length);
	library_inode = inode_of(library);
	first_rights = get_rights();
}

static bool can_reach_library(void)
{
	struct rights rights = get_rights();

	return library_inode && inode_of(library) == library_inode &&
	       !memcmp(&rights, &first_rights, sizeof(rights));
}

static bool is_program(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) &&
	       !access(path, X_OK);
}

/* As the C library will. NULL if there is none. */
static const char *find_program(const struct exec_call *call,
				char path[PATH_MAX])
{
	const char *folder = getenv("PATH");

	if (!call->searches || strchr(call->program, '/'))
		return is_program(call->program) ? call->program : NULL;
	for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
		size_t length = strcspn(folder, ":");

		if (length + strlen(call->program) + 2 <= PATH_MAX) {
			char *end = mempcpy(path, folder, length);

			stpcpy(stpcpy(end, length ? "/" : ""), call->program);
			if (is_program(path))
				return path;
		}
		folder += length;
		if (!*folder)
			return NULL;
	}
}

static __attribute__((noinline)) bool
can_follow(const struct exec_call *call, const char *preloads, size_t count)
{
	enum fitness fitness = UNFIT_UNREACHABLE;
	char buffer[PATH_MAX];
	const char *path;

	/* An msctl inside this recording has brought a library of its own. */
	if (!arena || arena->is_closed || !strncmp(preloads, "/proc/", 6) ||
	    !(path = find_program(call, buffer)))
		return false;
	if (count <= VARIABLES_MAX && strlen(preloads) <= PRELOADS_MAX &&
	    can_reach_library())
		fitness = program_fitness(path, preloads);
	if (fitness != FIT)
		arena_note_unfit(arena, fitness);
	return fitness == FIT;
}

static int pass_on(const struct exec_call *call, char *const *environment)
{
	if (!next.execve)
		look_up();
	if (call->runner)
		return call->runner(environment, call->context);
	if (call->spawns)
		return (call->searches ? next.spawnp : next.spawn)(
			call->pid, call->program, call->actions,
			call->attributes, call->argv, environment);
	return (call->searches ? next.execvpe : next.execve)(
		call->program, call->argv, environment);
}

static int run(const struct exec_call *call, char *const *environment)
{
	int error = errno;
	unsigned long count;
	const char *preloads = environment_preloads(environment, &count);
	bool follows = can_follow(call, preloads, count);

	errno = error;
	if (follows) {
		char ours[sizeof(PRELOAD_VARIABLE) + sizeof(library) +
			  strlen(preloads)];
		char *longer[count + 2];

		stpcpy(stpcpy(stpcpy(stpcpy(ours, PRELOAD_VARIABLE), library),
			      ":"),
		       preloads);
		for (unsigned long i = 0; i < count; i++)
			longer[i] = environment[i];
		longer[count] = ours;
		longer[count + 1] = NULL;
		return pass_on(call, longer);
	}
	return pass_on(call, environment);
}

static int run_list(struct exec_call call, const char *first, va_list rest,
		    bool has_environment)
{
	size_t count = 0;
	va_list copy;

	va_copy(copy, rest);
	for (const char *word = first; word; word = va_arg(copy, const char *))
		count++;
	va_end(copy);

	char *argv[count + 1];

	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(rest, char *);
	call.argv = argv;
	return run(&call, has_environment ? va_arg(rest, char **) : environ);
}

int exec_through(const char *program, exec_runner *runner, void *context)
{
	return run(&(struct exec_call){ program, .runner = runner,
					.context = context },
		   environ);
}

static int exec_at(char *const *environment, void *context)
{
	const struct call_at *call = context;

	if (!call->path)
		return next.fexecve(call->folder, call->argv, environment);
	return (int)syscall(SYS_execveat, call->folder, call->path, call->argv,
			    environment, call->flags);
}

static char *put_number(char *end, unsigned int number)
{
	unsigned int unit = 1;

	while (number / unit >= 10)
		unit *= 10;
	for (; unit; unit /= 10)
		*end++ = (char)('0' + number / unit % 10);
	*end = '\0';
	return end;
}

static int run_at(struct call_at at, char *const *environment)
{
	const char *path = at.path ? at.path : "";
	char whole[sizeof("/proc/self/fd/4294967295/") +
		   strnlen(path, PATH_MAX)];
	struct exec_call call = { path, .runner = exec_at, .context = &at };

	if (at.folder >= 0 && *path != '/' && strlen(path) < PATH_MAX) {
		char *end =
			put_number(stpcpy(whole, "/proc/self/fd/"), at.folder);

		stpcpy(stpcpy(end, *path ? "/" : ""), path);
		call.program = whole;
	}
	return run(&call, environment);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
	return run_at((struct call_at){ fd, .argv = argv }, envp);
}

EXPORTED int execveat(int folder, const char *path, char *const argv[],
		      char *const envp[], int flags)
{
	return run_at((struct call_at){ folder, path, argv, flags }, envp);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	return run(&(struct exec_call){ path, .argv = argv }, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
	return run(&(struct exec_call){ path, .argv = argv }, environ);
}

EXPORTED int execvpe(const char *name, char *const argv[], char *const envp[])
{
	return run(&(struct exec_call){ name, true, .argv = argv }, envp);
}

EXPORTED int execvp(const char *name, char *const argv[])
{
	return run(&(struct exec_call){ name, true, .argv = argv }, environ);
}

#define LIST_HOOK(name, search, has_environment)                               \
	EXPORTED int name(const char *program, const char *first, ...)         \
	{                                                                      \
		struct exec_call call = { program, .searches = (search) };     \
		va_list rest;                                                  \
		int result;                                                    \
                                                                               \
		va_start(rest, first);                                         \
		result = run_list(call, first, rest, has_environment);         \
		va_end(rest);                                                  \
		return result;                                                 \
	}

#define SPAWN_HOOK(name, search)                                               \
	EXPORTED int name(pid_t *pid, const char *program,                     \
			  const posix_spawn_file_actions_t *actions,           \
			  const posix_spawnattr_t *attributes,                 \
			  char *const argv[], char *const envp[])              \
	{                                                                      \
		return run(&(struct exec_call){ program, search, argv, true,   \
						pid, actions,                  \
						.attributes = attributes },    \
			   envp);                                              \
	}

LIST_HOOK(execl, false, false)
LIST_HOOK(execlp, true, false)
LIST_HOOK(execle, false, true)
SPAWN_HOOK(posix_spawn, false)
SPAWN_HOOK(posix_spawnp, true)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
