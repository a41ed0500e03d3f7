/* SPDX-License-Identifier: GPL-2.0 */
/* What each kind of ptrace stop means. */
#ifndef BURST_STOP_H
#define BURST_STOP_H

#include "record/burst/ptrace.h"

void stop_handle(struct burst *burst, const struct stop *stop);

#endif
