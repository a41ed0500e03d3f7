/* SPDX-License-Identifier: GPL-2.0 */
/* The attributes of netlink requests: what each command accepts, and means. */
#ifndef MEMSAMP_REQUEST_H
#define MEMSAMP_REQUEST_H

#include <net/netlink.h>

#include "session.h"

extern const struct nla_policy memsamp_start_policy[MEMSAMP_A_GUARDS + 1];
extern const struct nla_policy memsamp_set_policy[MEMSAMP_A_GUARDS + 1];
extern const struct nla_policy memsamp_id_policy[MEMSAMP_A_ID + 1];

/* On success the caller owns request->guards. */
int memsamp_parse_start(struct nlattr **attrs, struct memsamp_request *request,
			const char **why);
int memsamp_parse_set(struct nlattr **attrs, struct memsamp_request *request,
		      const char **why);

#endif
