// SPDX-License-Identifier: GPL-2.0
/*
 * The C library starts the shell of system() and popen() past our hooks, with
 * the environment that all threads share.
 */
#include <dlfcn.h>
#include <errno.h>
#include <paths.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/plugin/preload.h"

#define CANNOT_RUN W_EXITCODE(127, 0)
#define NR_KEYS 2

struct shell {
	const char *command;
	pid_t pid;
	sigset_t mask; /* the caller's */
	/* For popen() alone. */
	const char *type;
	FILE *stream;
};

/* The C library's, from version 2.32 on. */
extern char __libc_single_threaded __attribute__((weak)); /* NOLINT */
const char *gnu_get_libc_version(void) __attribute__((weak));

/* These are ignored while any thread waits for a shell. */
static const int keys[NR_KEYS] = { SIGINT, SIGQUIT };
static struct sigaction key_actions[NR_KEYS];
static unsigned int nr_waiting;
static pthread_mutex_t waiting_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
	__typeof__(popen) *popen;
	__typeof__(posix_spawn) *spawn;
} next;

void shell_start(void)
{
	if (next.spawn)
		return;
	next.popen = dlsym(RTLD_NEXT, "popen");
	next.spawn = dlsym(RTLD_NEXT, "posix_spawn");
}

/* Gives the signals that the shell must not inherit as ignored. */
static void begin_waiting(struct shell *shell, sigset_t *defaults)
{
	const struct sigaction ignore = { .sa_handler = SIG_IGN };
	sigset_t child;

	sigemptyset(defaults);
	pthread_mutex_lock(&waiting_lock);
	for (int i = 0; i < NR_KEYS; i++) {
		if (!nr_waiting)
			sigaction(keys[i], &ignore, &key_actions[i]);
		if (key_actions[i].sa_handler != SIG_IGN)
			sigaddset(defaults, keys[i]);
	}
	nr_waiting++;
	pthread_mutex_unlock(&waiting_lock);
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &child, &shell->mask);
}

static void end_waiting(const struct shell *shell)
{
	pthread_mutex_lock(&waiting_lock);
	if (!--nr_waiting)
		for (int i = 0; i < NR_KEYS; i++)
			sigaction(keys[i], &key_actions[i], NULL);
	pthread_mutex_unlock(&waiting_lock);
	pthread_sigmask(SIG_SETMASK, &shell->mask, NULL);
}

static int reap(pid_t pid)
{
	int status;

	return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid ? status :
								     -1;
}

static void cancel(void *argument)
{
	const struct shell *shell = argument;

	kill(shell->pid, SIGKILL);
	reap(shell->pid);
	end_waiting(shell);
}

static int wait_for(struct shell *shell)
{
	int status;

	pthread_cleanup_push(cancel, shell);
	status = reap(shell->pid);
	pthread_cleanup_pop(false);
	return status;
}

/* Whether the C library's system() puts "--" before the command. */
static bool ends_options(void)
{
	return gnu_get_libc_version &&
	       strverscmp(gnu_get_libc_version(), "2.38") >= 0;
}

/*
 * As POSIX lays down for system(), but for the environment. Also for a shell that
 * is not followed: the C library's would save our ignoring of the keys, and could
 * bring it back for good.
 */
static int run_system(char *const *environment, void *context)
{
	struct shell *shell = context;
	char *argv[] = { "sh", "-c", "--", NULL, NULL };
	posix_spawnattr_t attributes;
	sigset_t defaults;
	int error, status;

	argv[ends_options() ? 3 : 2] = (char *)shell->command;
	begin_waiting(shell, &defaults);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &shell->mask);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	error = next.spawn(&shell->pid, _PATH_BSHELL, NULL, &attributes, argv,
			   environment);
	posix_spawnattr_destroy(&attributes);
	status = error ? CANNOT_RUN : wait_for(shell);
	end_waiting(shell);
	if (error)
		errno = error;
	return status;
}

/* Only the C library can make a stream for pclose(), so it is lent the environment. */
static int run_popen(char *const *environment, void *context)
{
	struct shell *shell = context;
	char **own = environ;
	bool lends = environment != own;

	if (lends && !(&__libc_single_threaded && __libc_single_threaded)) {
		arena_note_unfit(arena, UNFIT_SHELL);
		lends = false;
	}
	if (lends)
		environ = (char **)environment;
	shell->stream = next.popen(shell->command, shell->type);
	if (lends)
		environ = own;
	return 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORTED int system(const char *command)
{
	shell_start();
	if (!command)
		return !run_system(environ,
				   &(struct shell){ .command = "exit 0" });
	return exec_through(_PATH_BSHELL, run_system,
			    &(struct shell){ .command = command });
}

EXPORTED FILE *popen(const char *command, const char *type)
{
	struct shell shell = { command, .type = type };

	shell_start();
	exec_through(_PATH_BSHELL, run_popen, &shell);
	return shell.stream;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
