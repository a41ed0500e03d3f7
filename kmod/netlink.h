/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family: its commands, and who may give them. */
#ifndef MEMSAMP_NETLINK_H
#define MEMSAMP_NETLINK_H

int memsamp_netlink_register(void);
void memsamp_netlink_unregister(void);

#endif
