// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the command in its arguments as soon as its main thread is traced, from
 * the last of so many threads that the tracer is still attaching to the others.
 */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define NR_THREADS 1000
#define STACK_BYTES (64 << 10)

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void *exec_when_traced(void *argument)
{
	int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
	char **command = argument;
	char text[512] = "";

	close(creat("ready", 0644));
	while (pread(fd, text, sizeof(text) - 1, 0) > 0 &&
	       strstr(text, "TracerPid:\t0\n"))
		usleep(50);
	execvp(*command, command);
	_exit(1);
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_create(&thread, &attributes, idle, NULL);
	if (argc < 2 ||
	    pthread_create(&thread, &attributes, exec_when_traced, argv + 1))
		return 1;
	return pthread_join(thread, NULL);
}
