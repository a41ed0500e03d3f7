/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/memsamp: an open file owns a session, and maps and polls its rings. */
#ifndef MEMSAMP_DEVICE_H
#define MEMSAMP_DEVICE_H

#include "session.h"

int memsamp_device_register(void);
void memsamp_device_unregister(void);

/* The caller's descriptor @fd, for fput(); NULL unless it is the device. */
struct file *memsamp_device_get(unsigned int fd);
/* NULL until it has one, and then the same until the file is released. */
struct memsamp_session *memsamp_device_session(struct file *device);
void memsamp_device_adopt(struct file *device, struct memsamp_session *session);

#endif
