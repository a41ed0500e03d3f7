// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that a stray signal or ptrace stop would cut short: epoll_wait, and
 * pipe writes that must wait for their reader.  Options:
 *
 * blocked  every signal is blocked, and none may become pending
 * sigchld  ignored SIGCHLDs keep arriving
 */
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

#define WRITE_SIZE (256 * 1024)
#define LONG_WAIT_MS 20

static char payload[WRITE_SIZE];
static int pipe_ends[2];
static int epoll;

static void *drain(void *unused)
{
	static char sink[WRITE_SIZE / 8];

	while (read(pipe_ends[0], sink, sizeof(sink)) > 0)
		churn(2000);
	require(!"the pipe is readable");
	return unused;
}

static void *pester(void *victim)
{
	for (;;) {
		require(!pthread_kill(*(pthread_t *)victim, SIGCHLD));
		usleep(1000);
	}
	return NULL;
}

static void set_up(void)
{
	static pthread_t self;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	if (has_option("blocked"))
		require(!sigprocmask(SIG_BLOCK, &all, NULL));
	epoll = epoll_create1(0);
	require(epoll >= 0 && !pipe(pipe_ends));
	require(!pthread_create(&thread, NULL, drain, NULL));
	self = pthread_self();
	if (has_option("sigchld"))
		require(!pthread_create(&thread, NULL, pester, &self));
}

/* A timeout that began again at each signal would never end. */
static void wait_out(int ms)
{
	double start = seconds(CLOCK_MONOTONIC);
	struct epoll_event event;

	require(epoll_wait(epoll, &event, 1, ms) == 0);
	require(seconds(CLOCK_MONOTONIC) - start >= ms / 1e3);
}

uint64_t workload_round(bool first)
{
	struct iovec halves[] = { { payload, WRITE_SIZE / 2 },
				  { payload, WRITE_SIZE / 2 } };
	uint64_t sum = 0;
	sigset_t pending;

	if (first)
		set_up();
	for (int i = 0; i < 20; i++) {
		sum += churn(20000);
		wait_out(1);
		sum += churn(20000);
		require(write(pipe_ends[1], payload, WRITE_SIZE) == WRITE_SIZE);
		sum += churn(20000);
		require(writev(pipe_ends[1], halves, 2) == WRITE_SIZE);
		if (has_option("blocked"))
			require(!sigpending(&pending) &&
				sigisemptyset(&pending));
	}
	wait_out(LONG_WAIT_MS);
	return sum;
}
