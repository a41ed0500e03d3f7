/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A seccomp filter cannot be read without privilege, but one that we share with
 * the target, such as a container's, can be tried on a child of our own.
 */
#ifndef BURST_SANDBOX_H
#define BURST_SANDBOX_H

#include "record/burst/proc.h"

/* Whether the target's filters are known to survive all calls that we add. */
bool sandbox_is_harmless(const struct proc_status *target, bool inherited);

#endif
