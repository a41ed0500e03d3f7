/* SPDX-License-Identifier: GPL-2.0 */
/* What the module offers this user, found out before anything is started. */
#ifndef MODULE_OFFER_H
#define MODULE_OFFER_H

#include "record/module/control.h"

/* Returns -1, with @why set, on failure. */
int module_open_device(struct source_reason *why);
/* Whether the loaded module is the build that runs on the hardware model. */
bool module_is_model(void);
enum memsamp_event module_event_of(const struct source_request *request);

#endif
