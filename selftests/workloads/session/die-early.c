// SPDX-License-Identifier: GPL-2.0
/* Preloaded, it kills the collector in a call that nothing else makes. */
#include <signal.h>

int CALL(void);

int CALL(void)
{
	return raise(SIGKILL);
}
