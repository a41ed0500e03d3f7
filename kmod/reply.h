/* SPDX-License-Identifier: GPL-2.0 */
/* The attributes of netlink replies. Both need memsamp_lock. */
#ifndef MEMSAMP_REPLY_H
#define MEMSAMP_REPLY_H

#include <linux/skbuff.h>

#include "session.h"

/* Both return 0 or -EMSGSIZE. */
int memsamp_put_capabilities(struct sk_buff *msg);
int memsamp_put_session(struct sk_buff *msg,
			const struct memsamp_session *session);

#endif
