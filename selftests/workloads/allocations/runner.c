// SPDX-License-Identifier: GPL-2.0
/*
 * runner system|popen|threaded-popen|cancel|overlap COMMAND
 * runner fexecve|execveat PROGRAM
 *
 * Runs it that way, and prints how it ended and what became of the signals.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MANY_VARIABLES 1100

static void on_interrupt(int signal)
{
	_exit(signal);
}

static void *run_system(void *command)
{
	printf("status %d\n", system(command)); /* NOLINT: the point */
	return NULL;
}

static void *run_popen(void *command)
{
	FILE *stream = popen(command, "r"); /* NOLINT: likewise */

	for (int c; (c = getc(stream)) != EOF;)
		putchar(c);
	printf("status %d\n", pclose(stream));
	return NULL;
}

static void in_thread(void *(*run)(void *), char *command, int cancels)
{
	pthread_t thread;

	pthread_create(&thread, NULL, run, command);
	if (cancels)
		pthread_cancel(thread);
	pthread_join(thread, NULL);
}

struct held_shell {
	pthread_t thread;
	char *command;
	int gate[2];
};

/* Returns once the shell runs. It goes on to @command when it is released. */
static void hold(struct held_shell *shell, const char *command)
{
	int ready[2];
	char byte;

	if (pipe(ready) || pipe(shell->gate) ||
	    asprintf(&shell->command,
		     "echo >/dev/fd/%d; read -r _ </dev/fd/%d; %s", ready[1],
		     shell->gate[0], command) < 0 ||
	    pthread_create(&shell->thread, NULL, run_system, shell->command) ||
	    read(ready[0], &byte, 1) != 1)
		exit(2);
}

static void release(const struct held_shell *shell)
{
	if (write(shell->gate[1], "\n", 1) != 1)
		exit(2);
	pthread_join(shell->thread, NULL);
}

/* The second shell has too many variables to be followed, and ends last. */
static void overlap(const char *command)
{
	struct held_shell first, second;
	char name[16];

	hold(&first, "true");
	for (int i = 0; i < MANY_VARIABLES; i++) {
		snprintf(name, sizeof(name), "V%d", i);
		setenv(name, "", 1);
	}
	hold(&second, command);
	release(&first);
	release(&second);
	printf("a shell %d\n", !!system(NULL)); /* NOLINT: likewise */
}

int main(int argc, char **argv)
{
	sigset_t mask;

	if (argc != 3)
		return 2;
	signal(SIGINT, on_interrupt);
	signal(SIGQUIT, SIG_IGN);
	if (!strcmp(argv[1], "system"))
		run_system(argv[2]);
	else if (!strcmp(argv[1], "popen"))
		run_popen(argv[2]);
	else if (!strcmp(argv[1], "threaded-popen"))
		in_thread(run_popen, argv[2], 0);
	else if (!strcmp(argv[1], "cancel"))
		in_thread(run_system, argv[2], 1);
	else if (!strcmp(argv[1], "overlap"))
		overlap(argv[2]);
	else if (!strcmp(argv[1], "fexecve"))
		return fexecve(open(argv[2], O_PATH), argv + 2, environ);
	else
		return execveat(open(".", O_PATH), argv[2], argv + 2, environ,
				0);
	sigprocmask(SIG_BLOCK, NULL, &mask);
	printf("handler %d, blocked %d, children %d, preload %d\n",
	       signal(SIGINT, SIG_DFL) == on_interrupt,
	       sigismember(&mask, SIGCHLD), waitpid(-1, NULL, WNOHANG) >= 0,
	       !!getenv("LD_PRELOAD"));
	return 0;
}
