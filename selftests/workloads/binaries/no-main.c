// SPDX-License-Identifier: GPL-2.0
/* Its main thread ends at once, and another works until the file "hold" goes. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_t main_thread;
static volatile long words[512];

static void *outlive(void *unused)
{
	(void)unused;
	if (pthread_join(main_thread, NULL) || close(creat("hold", 0644)))
		exit(1);
	for (int last_rounds = 20; last_rounds;
	     last_rounds -= access("hold", F_OK) != 0)
		for (int i = 0; i < 500000; i++)
			words[i % 512]++;
	exit(0);
}

int main(void)
{
	pthread_t thread;

	main_thread = pthread_self();
	if (pthread_create(&thread, NULL, outlive, NULL))
		return 1;
	pthread_exit(NULL);
}
