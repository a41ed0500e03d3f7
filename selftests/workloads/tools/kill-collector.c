// SPDX-License-Identifier: GPL-2.0
/*
 * kill-collector MSCTL launch|attach MODE SEED ROUNDS RESULT TARGET [ARG...]
 *
 * In each round, records TARGET, a harness.c workload, and kills its tracer at
 * a random moment.  The target must still print RESULT and exit with 0, and the
 * trace must open.  Works in the current folder.
 */
#include <err.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOLD "hold"
#define TRACE "killed.mst"
#define OUTPUT "killed.out"
#define MAX_WORDS 32
#define POLL_US 100
#define ROUND_LIMIT_S 60
/* Delays are even in their logarithm, so that start-up is hit often. */
#define MIN_DELAY_US 50.0
#define MAX_DELAY_US 60000.0

static struct {
	char *msctl;
	bool launch;
	char *mode;
	const char *result;
	char **target;
} plan;

static volatile pid_t target_pid;

/* Runs @words followed by @more, with stdout going to @output. */
static pid_t spawn(const char *output, char **words, char **more)
{
	char *argv[MAX_WORDS] = { NULL };
	pid_t pid = fork();
	int count = 0;

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	while (*words)
		argv[count++] = *words++;
	while (more && *more && count < MAX_WORDS - 1)
		argv[count++] = *more++;
	if (!argv[0] || !freopen(output, "w", stdout))
		_exit(127);
	execv(argv[0], argv);
	_exit(127);
}

/* The number after @name in /proc/PID/status, or 0. */
static pid_t status_field(pid_t pid, const char *name)
{
	char line[256];
	pid_t value = 0;
	FILE *file;

	snprintf(line, sizeof(line), "/proc/%d/status", pid);
	file = fopen(line, "re");
	if (!file)
		return 0;
	while (!value && fgets(line, sizeof(line), file))
		if (!strncmp(line, name, strlen(name)))
			value = atoi(line + strlen(name));
	fclose(file);
	return value;
}

static bool runs(pid_t pid, const char *program)
{
	struct stat running, wanted;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return !stat(path, &running) && !stat(program, &wanted) &&
	       running.st_dev == wanted.st_dev &&
	       running.st_ino == wanted.st_ino;
}

/* @pid or the descendant of it that runs the target, or 0. */
static pid_t find_target(pid_t pid)
{
	pid_t child, found = 0;
	char path[64];
	FILE *file;

	if (runs(pid, plan.target[0]))
		return pid;
	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", pid, pid);
	file = fopen(path, "re");
	if (!file)
		return 0;
	while (!found && fscanf(file, "%d", &child) == 1)
		found = find_target(child);
	fclose(file);
	return found;
}

static void await_hold(void)
{
	while (access(HOLD, F_OK))
		usleep(POLL_US);
}

/* Returns the child whose exit status is the target's. */
static pid_t start_recording(void)
{
	char *words[MAX_WORDS] = { plan.msctl, plan.launch ? "record" : "start",
				   "--source", "burst",
				   "-o",       TRACE,
				   "--mode",   plan.mode };
	char pid_text[16];
	int count = 8;
	pid_t child;

	if (strcmp(plan.mode, "full") != 0) {
		words[count++] = "--ratio";
		words[count++] = "1/10";
	}
	if (plan.launch) {
		words[count] = "--";
		child = spawn(OUTPUT, words, plan.target);
		while (!(target_pid = find_target(child)))
			usleep(POLL_US);
		return child;
	}
	target_pid = spawn(OUTPUT, plan.target, NULL);
	await_hold();
	snprintf(pid_text, sizeof(pid_text), "%d", target_pid);
	words[count++] = "--pid";
	words[count] = pid_text;
	spawn("/dev/null", words, NULL);
	return target_pid;
}

static void kill_tracer(useconds_t delay_us)
{
	pid_t tracer;

	while (!(tracer = status_field(target_pid, "TracerPid:")))
		usleep(POLL_US);
	tracer = status_field(tracer, "Tgid:");
	usleep(delay_us);
	if (runs(tracer, plan.msctl) && !kill(tracer, SIGKILL))
		return;
	kill(target_pid, SIGKILL);
	errx(1, "the collector was gone before it was killed");
}

/* Waits for all of the round's processes; returns the target's status. */
static int reap_all(pid_t reporter)
{
	int status, result = -1;
	bool direct = false;
	pid_t pid;

	while ((pid = wait(&status)) > 0) {
		if (pid == target_pid || (pid == reporter && !direct))
			result = status;
		direct |= pid == target_pid;
	}
	target_pid = 0;
	return result;
}

static bool printed_result(void)
{
	FILE *file = fopen(OUTPUT, "re");
	char word[64];
	bool right;

	if (!file)
		return false;
	right = fscanf(file, "%63s", word) == 1 && !strcmp(word, plan.result);
	fclose(file);
	return right;
}

static bool trace_opens(void)
{
	char *words[] = { plan.msctl, "report", "--json", TRACE, NULL };

	return reap_all(spawn("/dev/null", words, NULL)) == 0;
}

static void play_round(int round, useconds_t delay_us)
{
	pid_t reporter;
	int status;

	unlink(TRACE);
	alarm(ROUND_LIMIT_S);
	reporter = start_recording();
	kill_tracer(delay_us);
	await_hold();
	unlink(HOLD);
	status = reap_all(reporter);
	if (status || !printed_result())
		errx(1, "round %d, kill at %u us: wrong result, status %#x",
		     round, delay_us, status);
	if (!trace_opens())
		errx(1, "round %d, kill at %u us: the trace does not open",
		     round, delay_us);
}

static void give_up(int signal)
{
	static const char message[] = "kill-collector: a round did not end\n";

	(void)signal;
	if (target_pid)
		kill(target_pid, SIGKILL);
	_exit(write(STDERR_FILENO, message, sizeof(message) - 1) ? 1 : 2);
}

int main(int argc, char **argv)
{
	if (argc < 8)
		errx(2, "too few arguments");
	plan.msctl = argv[1];
	plan.launch = !strcmp(argv[2], "launch");
	plan.mode = argv[3];
	plan.result = argv[6];
	plan.target = argv + 7;
	srand48(atol(argv[4]));

	if (prctl(PR_SET_CHILD_SUBREAPER, 1))
		err(1, "become a subreaper");
	signal(SIGALRM, give_up);
	unlink(HOLD);
	setenv("WORKLOAD_HOLD", HOLD, 1);
	setenv("WORKLOAD_MS", "0", 1);
	for (int round = 0; round < atoi(argv[5]); round++)
		play_round(round,
			   MIN_DELAY_US *
				   pow(MAX_DELAY_US / MIN_DELAY_US, drand48()));
	return 0;
}
