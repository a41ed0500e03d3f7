// SPDX-License-Identifier: GPL-2.0
/*
 * A program to instrument, in which each address tells what the next must be.
 *
 *	traced run CHUNKS	a thread on each CPU does so many chunks
 *	traced after FILE CHUNKS	the same, once FILE exists
 *	traced until FILE	one thread goes on till then, and prints its chunks
 *	traced check KINDS WALKERS	judges the "msctl dump" on standard input
 *
 * A chunk is 128 rounds in one of walk0 to walk3, which take turns. A round has
 * a strided load, an indexed load, a store, and a constant load. KINDS is 2 for
 * the two loads, or 3 with the store; WALKERS has a bit for each function.
 *
 * cflags: -pthread
 */
#include <inttypes.h>
#include <linux/memsamp_model.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NR_WALKERS 4
#define RETURN 3 /* the place of the one access to the stack */
#define CHUNK 128
#define PERIOD 65536
#define FACTOR 37
#define INVERSE 7085 /* of FACTOR, modulo PERIOD */
#define ARRAY_BYTES (PERIOD * UINT64_C(8))
#define THREAD_BYTES (4 * ARRAY_BYTES)
#define UNTRACED_LOADS 5000 /* that end a thread: only the counter sees them */
#define MAX_THREADS 8
#define ARENA UINT64_C(0x200000000)

/* walkN(arrays, first round), with a label at each access that is traced. */
__asm__(".irp n, 0, 1, 2, 3\n"
	".pushsection .text\n"
	".type walk\\n, @function\n"
	"walk\\n:\n"
	"	lea (%rdi,%rsi,8), %rdx\n"
	"	lea 128(%rsi), %rcx\n"
	"1:	imul $37, %esi, %r8d\n"
	"	movzwl %r8w, %r8d\n"
	"2:	mov (%rdx), %rax\n"
	"3:	add 0x80000(%rdi,%r8,8), %rax\n"
	"4:	mov %rax, 0x100000(%rdx)\n"
	"	mov (%rsp), %rax\n"
	"	add $8, %rdx\n"
	"	inc %rsi\n"
	"	cmp %rcx, %rsi\n"
	"	jne 1b\n"
	"5:	ret\n"
	".size walk\\n, . - walk\\n\n"
	".section .data\n"
	".if \\n == 0\n"
	".balign 8\n"
	"walkers:\n"
	".endif\n"
	".quad walk\\n, 2b - walk\\n, 3b - walk\\n, 4b - walk\\n, 5b - walk\\n\n"
	".popsection\n"
	".endr");

extern const struct walker {
	void (*walk)(uint64_t arrays, uint64_t round);
	uint64_t places[4]; /* from its start */
} walkers[NR_WALKERS];

static long nr_chunks;

static void do_chunk(uint64_t thread, long chunk)
{
	walkers[chunk % NR_WALKERS].walk(ARENA + thread * THREAD_BYTES,
					 chunk * CHUNK % PERIOD);
}

static void *work(void *argument)
{
	uintptr_t cpu = (uintptr_t)argument;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		abort();
	for (long chunk = 0; chunk < nr_chunks; chunk++) {
		do_chunk(cpu, chunk);
		if (chunk % 8 == 7)
			usleep(1);
	}
	memsamp_plant_load(ARENA, MEMSAMP_PLANT_TIMES(UNTRACED_LOADS));
	return NULL;
}

static int run(const char *chunks)
{
	uintptr_t nr = sysconf(_SC_NPROCESSORS_ONLN);
	pthread_t threads[MAX_THREADS];

	nr_chunks = strtol(chunks, NULL, 10);
	for (uintptr_t cpu = 0; cpu < nr; cpu++)
		if (cpu == MAX_THREADS ||
		    pthread_create(&threads[cpu], NULL, work, (void *)cpu))
			abort();
	while (nr--)
		pthread_join(threads[nr], NULL);
	return 0;
}

static int run_until(const char *file)
{
	long chunk = 0;

	while (access(file, F_OK)) {
		do_chunk(0, chunk++);
		printf("%ld\n", chunk);
		fflush(stdout);
		usleep(10000);
	}
	return 0;
}

struct step {
	uint64_t round;
	unsigned int kind;
};

struct judge {
	unsigned int nr_kinds;
	unsigned int walkers;
	uint64_t window;
	struct step next[MAX_THREADS];
	unsigned int tids[MAX_THREADS];
	uint64_t windows, accesses, threads, wrong, gaps;
};

static struct step step_after(const struct judge *judge, struct step step)
{
	if (++step.kind < judge->nr_kinds)
		return step;
	do
		step.round = (step.round + 1) % PERIOD;
	while (!(judge->walkers >> step.round / CHUNK % NR_WALKERS & 1));
	return (struct step){ step.round, 0 };
}

/* Only the place in a page is the same in every run. */
static bool is_at(uint64_t ip, uint64_t walker, unsigned int place)
{
	uint64_t start = (uintptr_t)walkers[walker].walk;

	return (ip - start - walkers[walker].places[place]) % 4096 == 0;
}

static bool is_return(const struct judge *judge, uint64_t ip)
{
	for (uint64_t walker = 0; walker < NR_WALKERS; walker++)
		if (judge->walkers >> walker & 1 && is_at(ip, walker, RETURN))
			return true;
	return false;
}

/* A row is window, pid, tid, ip, addr, size, kind and weight. */
static bool take_row(struct judge *judge, char *row)
{
	uint64_t fields[6], thread, offset, walker;
	struct step step;
	bool is_next, opens;

	for (size_t i = 0; i < 6; i++, row++)
		fields[i] = strtoull(row, &row, 0);
	thread = (fields[4] - ARENA) / THREAD_BYTES;
	offset = (fields[4] - ARENA) % THREAD_BYTES;
	step = (struct step){ offset % ARRAY_BYTES / 8, offset / ARRAY_BYTES };
	if (thread >= MAX_THREADS)
		return is_return(judge, fields[3]);
	if (step.kind >= judge->nr_kinds)
		return false;
	if (step.kind == 1)
		step.round = step.round * INVERSE % PERIOD;
	walker = step.round / CHUNK % NR_WALKERS;

	is_next = step.round == judge->next[thread].round &&
		  step.kind == judge->next[thread].kind;
	opens = !judge->accesses++ || fields[0] != judge->window;
	judge->window = fields[0];
	judge->windows += opens;
	judge->gaps += !is_next && judge->tids[thread];
	judge->next[thread] = step_after(judge, step);
	if (!judge->tids[thread]) {
		judge->tids[thread] = fields[2];
		judge->threads++;
	}
	return (is_next || opens) && fields[2] == judge->tids[thread] &&
	       judge->walkers >> walker & 1 && offset % 8 == 0 &&
	       is_at(fields[3], walker, step.kind) && fields[5] == 8 &&
	       (row[0] == 's') == (step.kind == 2);
}

static int check(const char *kinds, const char *wanted)
{
	struct judge judge = { .nr_kinds = strtoul(kinds, NULL, 10),
			       .walkers = strtoul(wanted, NULL, 10) };
	char row[256];

	if (!fgets(row, sizeof(row), stdin))
		return 1;
	while (fgets(row, sizeof(row), stdin))
		if (!take_row(&judge, row) && !judge.wrong++)
			fprintf(stderr, "the first wrong row: %s", row);
	printf("wrong=%" PRIu64 " threads=%" PRIu64 " accesses=%" PRIu64
	       " gaps=%" PRIu64 " windows=%" PRIu64 "\n",
	       judge.wrong, judge.threads, judge.accesses, judge.gaps,
	       judge.windows);
	return 0;
}

int main(int argc, char **argv)
{
	if (mmap((void *)ARENA, MAX_THREADS * THREAD_BYTES,
		 PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
		 0) == MAP_FAILED)
		return 1;
	if (argc == 3 && !strcmp(argv[1], "run"))
		return run(argv[2]);
	if (argc == 3 && !strcmp(argv[1], "until"))
		return run_until(argv[2]);
	if (argc == 4 && !strcmp(argv[1], "check"))
		return check(argv[2], argv[3]);
	if (argc != 4 || strcmp(argv[1], "after") != 0)
		return 2;
	puts("waiting");
	fflush(stdout);
	while (access(argv[2], F_OK))
		usleep(10000);
	return run(argv[3]);
}
