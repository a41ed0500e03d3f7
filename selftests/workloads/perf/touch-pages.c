// SPDX-License-Identifier: GPL-2.0
/*
 * Makes page faults at known addresses. The arguments are steps:
 *
 *   store N, load N  touch the next N pages from BASE, at byte 8 of each
 *   thread N         store to them in a new thread, and wait for it
 *   child N          the same in a child
 *   behind           the steps up to "end" run in a thread, beside the rest
 *   orphan           and these in a child, which nobody waits for
 *   skip N           pass over N pages
 *   again N          fault N times on the next page
 *   generated N      store to N pages from code that is in no file
 *   clock            let the vDSO store to the next page
 *   map N            make N mappings of code, each unlike the last
 *   cpu N            move to that CPU
 *   hold FILE        make FILE, and wait until it is removed
 *   remove FILE
 *   exec PROGRAM...
 *
 * cflags: -O1 -g -pthread
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BASE ((char *)0x1000000000)
#define NR_PAGES 4096
#define PLACE 8
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define KEEP __attribute__((noipa))

static size_t page_size;
static __thread char *next = BASE;

static KEEP void store_pages(char *page, long count, size_t step)
{
	for (; count--; page += step)
		*(volatile uint32_t *)(page + PLACE) = 1;
}

static KEEP void load_pages(const char *page, long count)
{
	for (; count--; page += page_size)
		(void)*(const volatile uint64_t *)(page + PLACE);
}

static char *take_pages(long count)
{
	next += count * page_size;
	return next - count * page_size;
}

struct job {
	char *first;
	long count;
	char **steps;
};

static void run(char **steps);

static void *do_job(void *argument)
{
	const struct job *job = argument;

	next = job->first;
	store_pages(job->first, job->count, page_size);
	if (job->steps)
		run(job->steps);
	return NULL;
}

static pthread_t start_thread(struct job job)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, do_job,
			   memcpy(malloc(sizeof(job)), &job, sizeof(job))))
		errx(1, "cannot start a thread");
	return thread;
}

static pid_t start_child(struct job job)
{
	pid_t child = fork();

	if (!child)
		_exit(do_job(&job) != NULL);
	return child;
}

static void fault_again(char *page, long count)
{
	while (count--) {
		store_pages(page, 1, 0);
		madvise(page, page_size, MADV_DONTNEED);
	}
}

/* The function is short, and refers to nothing outside itself. */
static void run_generated(char *page, long count)
{
	char *copy = mmap(NULL, page_size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  ANONYMOUS, -1, 0);

	memcpy(copy, (void *)store_pages, 128);
	__builtin___clear_cache(copy, copy + 128);
	((__typeof__(&store_pages))copy)(page, count, page_size);
}

static void make_mappings(long count)
{
	while (count--) {
		size_t size = (1 + count % 7) * page_size;

		munmap(mmap(NULL, size, PROT_READ | PROT_EXEC, ANONYMOUS, -1,
			    0),
		       size);
	}
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cpu %d", cpu);
}

static void hold(const char *file)
{
	close(creat(file, 0666));
	while (!access(file, F_OK))
		usleep(10000);
}

static void take_step(const char *name, char **words)
{
	long count = atol(*words);

	if (!strcmp(name, "store"))
		store_pages(take_pages(count), count, page_size);
	else if (!strcmp(name, "load"))
		load_pages(take_pages(count), count);
	else if (!strcmp(name, "thread"))
		pthread_join(start_thread((struct job){ take_pages(count),
							count, NULL }),
			     NULL);
	else if (!strcmp(name, "child"))
		waitpid(start_child(
				(struct job){ take_pages(count), count, NULL }),
			NULL, 0);
	else if (!strcmp(name, "skip"))
		take_pages(count);
	else if (!strcmp(name, "again"))
		fault_again(take_pages(1), count);
	else if (!strcmp(name, "generated"))
		run_generated(take_pages(count), count);
	else if (!strcmp(name, "map"))
		make_mappings(count);
	else if (!strcmp(name, "cpu"))
		move_to(count);
	else if (!strcmp(name, "hold"))
		hold(*words);
	else if (!strcmp(name, "remove"))
		unlink(*words);
	else if (strcmp(name, "exec") != 0 || execvp(*words, words))
		errx(2, "cannot %s", name);
}

static void run(char **steps)
{
	pthread_t thread = 0;

	for (; *steps && strcmp(*steps, "end") != 0; steps++) {
		struct job rest = { next, 0, steps + 1 };

		if (!strcmp(*steps, "clock")) {
			clock_gettime(CLOCK_MONOTONIC_COARSE,
				      (void *)(take_pages(1) + PLACE));
			continue;
		}
		if (!strcmp(*steps, "behind")) {
			thread = start_thread(rest);
		} else if (!strcmp(*steps, "orphan")) {
			start_child(rest);
		} else {
			take_step(steps[0], steps + 1);
			steps++;
			continue;
		}
		while (strcmp(*steps, "end") != 0)
			steps++;
	}
	if (thread)
		pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	(void)argc;
	page_size = sysconf(_SC_PAGESIZE);
	if (mmap(BASE, NR_PAGES * page_size, PROT_READ | PROT_WRITE,
		 ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != BASE)
		err(1, "mmap");
	madvise(BASE, NR_PAGES * page_size, MADV_NOHUGEPAGE);
	run(argv + 1);
	return 0;
}
