/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMSAMP_REFUSE_H
#define MEMSAMP_REFUSE_H

/* Returns @err. @reason, a literal, reaches the user as an extended ack. */
static inline int memsamp_refuse(const char **why, int err, const char *reason)
{
	*why = reason;
	return err;
}

#endif
