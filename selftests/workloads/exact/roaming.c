// SPDX-License-Identifier: GPL-2.0
/*
 * roaming ROUNDS [MICROSECONDS]
 *
 * Every form of access, all over a megabyte.  With a timer's period, signals
 * break in at any instruction, but their handler makes no access.
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define WORDS (1 << 17)
#define SA_RESTORER 0x04000000

static uint64_t words[WORDS + 1024];
static _Thread_local uint64_t locals[4096];

void on_alarm(void);
__asm__(".text\n"
	"on_alarm: add $8, %rsp\n"
	"	mov $15, %eax\n"
	"	syscall");

static void start_timer(long microseconds)
{
	const uintptr_t action[] = { (uintptr_t)on_alarm, SA_RESTORER,
				     (uintptr_t)abort, 0 };
	const struct itimerval timer = { { 0, microseconds },
					 { 0, microseconds } };

	syscall(SYS_rt_sigaction, SIGALRM, action, NULL, sizeof(uint64_t));
	setitimer(ITIMER_REAL, &timer, NULL);
}

static void copy(uint64_t *to, const uint64_t *from, uint64_t count)
{
	__asm__ volatile("rep movsq; mov $5, %%ecx; std; rep stosb; cld; movsb"
			 : "+D"(to), "+S"(from), "+c"(count)
			 : "a"(0)
			 : "memory");
}

/* The translator keeps rcx and r11 elsewhere. */
static void use_scratch(uint64_t *word, uint64_t bit)
{
	__asm__ volatile(
		"mov %0, %%r11; addq $1, (%%r11); mov 64(%%r11), %%rcx\n"
		"lea 128(%%r11), %%rcx; add %%rcx, (%%rcx)\n"
		"mov 64(%%rcx), %%r11; btc %1, (%%rcx)\n"
		"sub $128, %%rsp; push 128(%%rcx); pop 192(%%rcx)\n"
		"add $128, %%rsp"
		:
		: "r"(word), "r"(bit)
		: "rcx", "r11", "cc", "memory");
}

static void gather(const uint64_t *from, uint64_t indexes, uint64_t mask)
{
	__asm__ volatile(
		"vmovq %1, %%xmm1; vpmovzxbq %%xmm1, %%ymm1\n"
		"vmovq %2, %%xmm2; vpmovsxbq %%xmm2, %%ymm2\n"
		"vpmaskmovq (%0), %%ymm2, %%ymm0\n"
		"vpgatherqq %%ymm2, (%0, %%ymm1, 8), %%ymm0; vzeroupper"
		:
		: "r"(from), "r"(indexes), "r"(mask)
		: "xmm0", "xmm1", "xmm2", "memory");
}

int main(int argc, char **argv)
{
	long period = argc > 2 ? atol(argv[2]) : 0;
	/* A signal amid a gather loses its first lanes. */
	int gathers = __builtin_cpu_supports("avx2") && !period;
	uint64_t state = 1, sum = 0;

	start_timer(period);
	for (long round = argc > 1 ? atol(argv[1]) : 0; round > 0; round--) {
		uint64_t *word;

		state = state * 6364136223846793005 + 1442695040888963407;
		word = words + (state >> 40) % WORDS;
		locals[state >> 52] += round;
		sum += locals[state >> 53];
		copy(word + 1, words + (state >> 20) % WORDS, state >> 59);
		use_scratch(word, state >> 54);
		if (gathers)
			gather(word, state >> 8, state >> 24);
		for (int i = 0; i < 20; i++)
			((volatile uint64_t *)word)[i * 9]++;
	}
	start_timer(0);
	return printf("%lu\n", sum) < 0;
}
