// SPDX-License-Identifier: GPL-2.0
/*
 * A target never sees the trap flag, nor takes a trap of the module's. Each
 * hazard runs until enough windows have ended in the way that it provokes.
 *
 * boot: x86-6.1 x86-6.12
 */
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define TRAP_FLAG 0x100
#define ANY_END (-1)
#define WINDOWS 20
#define UPROBE_TYPE "/sys/bus/event_source/devices/uprobe/type"

/* Ends the hazard's process, which the test takes for a failure. */
#define expect(condition) ((condition) ? (void)0 : _exit(1))

/*
 * Slow, so that windows open here, and shorter than one, so that they meet what
 * follows.
 */
static void run_up(void)
{
	_Alignas(16) char state[512];

	asm volatile("mov $50, %%ecx; 1: fxsave %0; loop 1b"
		     : "=m"(state)
		     :
		     : "rcx");
}

static void push_flags(void)
{
	run_up();
	expect(!(__builtin_ia32_readeflags_u64() & TRAP_FLAG));
}

/* syscall leaves the flags in r11. */
static void call_kernel(void)
{
	register long flags asm("r11");
	long number = SYS_getpid;

	run_up();
	asm volatile("syscall" : "+a"(number), "=r"(flags) : : "rcx");
	expect(!(flags & TRAP_FLAG));
}

static greg_t *registers_of(void *context)
{
	return ((ucontext_t *)context)->uc_mcontext.gregs;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler,
				    .sa_flags = SA_SIGINFO };

	expect(!sigaction(signal, &action, NULL));
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	(void)info;
	expect(!(registers_of(context)[REG_EFL] & TRAP_FLAG));
	if (signal != SIGALRM)
		registers_of(context)[REG_RIP] += 2;
}

static void fault(void)
{
	run_up();
	asm volatile("xor %%eax, %%eax; mov (%%rax), %%eax" ::: "rax");
}

static void run_nonsense(void)
{
	run_up();
	asm volatile("ud2");
}

static void take_alarms(void)
{
	const struct itimerval timer = { { 0, 2000 }, { 0, 2000 } };

	expect(!setitimer(ITIMER_REAL, &timer, NULL));
	spin();
}

static void reap(pid_t child)
{
	int status;

	expect(waitpid(child, &status, 0) == child && !status);
}

static void fork_and_exec(void)
{
	pid_t child;

	for (int i = 0; i < 200; i++)
		run_up();
	child = fork();
	if (!child) {
		push_flags();
		execl("/bin/true", "true", NULL);
		_exit(1);
	}
	reap(child);
}

static void *run_briefly(void *unused)
{
	for (int i = 0; i < 20; i++)
		push_flags();
	return unused;
}

static void churn_threads(void)
{
	pthread_t threads[4];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		expect(!pthread_create(&threads[i], NULL, run_briefly, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		expect(!pthread_join(threads[i], NULL));
}

static void *keep_running(void *unused)
{
	spin();
	return unused;
}

static void share_a_cpu(void)
{
	pthread_t thread;

	pin(0, 1);
	for (int i = 0; i < 3; i++)
		expect(!pthread_create(&thread, NULL, keep_running, NULL));
	for (;;)
		usleep(500);
}

static volatile int own_steps;

static void on_own_step(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info;
	if (++own_steps == 3)
		registers_of(context)[REG_EFL] &= ~TRAP_FLAG;
}

static void step_itself(void)
{
	handle(SIGTRAP, on_own_step);
	own_steps = 0;
	run_up();
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() |
				       TRAP_FLAG);
	run_up();
	expect(own_steps == 3);
}

static void count_down(void)
{
	asm volatile("mov $-1, %%rcx; 1: loop 1b" ::: "rcx");
}

static struct user_regs_struct await_stop(pid_t tracee, int signal)
{
	struct user_regs_struct regs;
	int status;

	expect(waitpid(tracee, &status, 0) == tracee && WIFSTOPPED(status) &&
	       WSTOPSIG(status) == signal);
	expect(!ptrace(PTRACE_GETREGS, tracee, 0, &regs));
	expect(!(regs.eflags & TRAP_FLAG));
	return regs;
}

/* Attaches to a running loop, in which each step takes one from rcx. */
static void debug(void)
{
	static pid_t tracee;
	uint64_t count;

	if (!tracee)
		tracee = spawn(count_down);
	usleep(2000);
	expect(!ptrace(PTRACE_SEIZE, tracee, 0, 0));
	usleep(2000);
	expect(!ptrace(PTRACE_INTERRUPT, tracee, 0, 0));
	count = await_stop(tracee, SIGTRAP).rcx;
	for (int i = 0; i < 3 && count >> 63; i++) {
		expect(!ptrace(PTRACE_SINGLESTEP, tracee, 0, 0));
		expect(await_stop(tracee, SIGTRAP).rcx == --count);
	}
	expect(!ptrace(PTRACE_DETACH, tracee, 0, 0));
}

__attribute__((noinline)) static void probed(void)
{
	static volatile int calls;

	calls++;
}

/* The kernel runs the displaced instruction under a trap flag of its own. */
static void probe_a_function(void)
{
	extern const char __executable_start[];
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = read_number(UPROBE_TYPE, ""),
		.uprobe_path = (uintptr_t) "/proc/self/exe",
		.probe_offset =
			(uintptr_t)probed - (uintptr_t)__executable_start,
	};
	int counter = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	uint64_t hits;

	for (uint64_t calls = 1;; calls++) {
		run_up();
		probed();
		expect(read(counter, &hits, sizeof(hits)) == sizeof(hits) &&
		       hits == calls);
	}
}

/* No watchpoint: QEMU 7.2 hangs on a step onto one, even without the module. */
static const struct hazard {
	const char *name;
	void (*round)(void);
	int end;
} hazards[] = {
	{ "pushf", push_flags, MEMSAMP_END_INSTRUCTION },
	{ "system calls", call_kernel, MEMSAMP_END_SYSCALL },
	{ "page faults", fault, MEMSAMP_END_SIGNAL },
	{ "illegal instructions", run_nonsense, MEMSAMP_END_SIGNAL },
	{ "timer signals", take_alarms, MEMSAMP_END_SIGNAL },
	{ "context switches", share_a_cpu, MEMSAMP_END_SWITCH },
	{ "fork and exec", fork_and_exec, ANY_END },
	{ "short threads", churn_threads, ANY_END },
	{ "stepping itself", step_itself, MEMSAMP_END_INSTRUCTION },
	{ "a debugger that comes and goes", debug, MEMSAMP_END_DEBUGGER },
	{ "a uprobe", probe_a_function, MEMSAMP_END_INSTRUCTION },
}, *hazard;

static struct session session;

static void run_hazard(void)
{
	setpgid(0, 0);
	handle(SIGSEGV, on_signal);
	handle(SIGILL, on_signal);
	handle(SIGALRM, on_signal);
	for (;;)
		hazard->round();
}

/* Until it has been met often enough, or has gone wrong. */
static bool is_over(pid_t target, int *windows)
{
	const struct memsamp_record *record;
	siginfo_t ended = { 0 };

	while ((record = session_read(&session, NULL)))
		*windows +=
			(pid_t)record->pid >= target &&
			(hazard->end == ANY_END ? record->count > 0 :
						  record->end == hazard->end);
	require(!waitid(P_PID, target, &ended, WEXITED | WNOHANG | WNOWAIT));
	return ended.si_pid || *windows >= WINDOWS;
}

static void check_hazard(void)
{
	pid_t target = spawn(run_hazard);
	int windows = 0, status;
	bool met = eventually(is_over(target, &windows));

	kill(-target, SIGKILL);
	require(waitpid(target, &status, 0) == target);
	if (!check(met && status == SIGKILL, "unharmed under %s", hazard->name))
		note("status %#x after %d windows", status, windows);
}

int main(void)
{
	require(!session_start(&session, MEMSAMP_SOURCE_STEP,
			       WITH(A(ALL, 1), A(WINDOW, 128),
				    A(RING_SIZE, 4 << 20),
				    A(BUDGET, MEMSAMP_BUDGET_MAX))));
	for (hazard = hazards; hazard < hazards + ARRAY_SIZE(hazards); hazard++)
		check_hazard();
	return tap_end();
}
