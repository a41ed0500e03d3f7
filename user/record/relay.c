// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/relay.h"
#include "util/alloc.h"

static void fill_relayed(sigset_t *set)
{
	static const int numbers[] = {
		SIGHUP,	 SIGINT,  SIGQUIT, SIGTERM,  SIGUSR1,	SIGUSR2,
		SIGALRM, SIGABRT, SIGXCPU, SIGWINCH, SIGVTALRM, SIGPROF,
		SIGIO,	 SIGPWR,  SIGURG,  SIGCONT,
	};

	sigemptyset(set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(set, numbers[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(set, number);
}

/* It is younger than the front, so a group's signal reaches it first. */
static void bear_witness(int questions)
{
	const struct timespec no_wait = { 0 };
	sigset_t set;
	int number;

	prctl(PR_SET_NAME, "ms-witness");
	sigfillset(&set);
	sigprocmask(SIG_SETMASK, &set, NULL);
	dup2(questions, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (read(STDIN_FILENO, &number, sizeof(number)) > 0) {
		bool got_it;

		sigemptyset(&set);
		sigaddset(&set, number);
		got_it = sigtimedwait(&set, NULL, &no_wait) == number;
		send(STDIN_FILENO, &got_it, sizeof(got_it), MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

bool relay_open(struct relay *relay)
{
	const struct timeval patience = { .tv_sec = 1 };
	int pair[2];
	sigset_t set;

	fill_relayed(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(SIG_BLOCK, &set, NULL);
	relay->fd = signalfd(-1, &set, SFD_CLOEXEC);
	if (relay->fd < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return false;
	relay->witness = fork();
	if (!relay->witness)
		bear_witness(pair[1]);
	close(pair[1]);
	relay->questions = pair[0];
	setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &patience,
		   sizeof(patience));
	return relay->witness > 0;
}

static bool went_to_group(struct relay *relay, int number)
{
	bool got_it = false;

	if (send(relay->questions, &number, sizeof(number), MSG_NOSIGNAL) < 0 ||
	    read(relay->questions, &got_it, sizeof(got_it)) <= 0)
		/* A late answer would be taken for the next one. */
		shutdown(relay->questions, SHUT_RDWR);
	return got_it;
}

int relay_signal(struct relay *relay, pid_t child)
{
	struct signalfd_siginfo info;
	int number;

	if (read(relay->fd, &info, sizeof(info)) != sizeof(info))
		return 0;
	number = info.ssi_signo;
	if (number == SIGCHLD || !child)
		return number;
	if (went_to_group(relay, number) && getpgid(child) == getpgrp())
		return number;
	if ((pid_t)info.ssi_pid != child)
		kill(child, number);
	return number;
}

void relay_close(struct relay *relay)
{
	kill(relay->witness, SIGKILL);
	waitpid(relay->witness, NULL, 0);
	close(relay->questions);
	close(relay->fd);
}
