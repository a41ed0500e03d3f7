// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/module.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "device.h"
#include "netlink.h"
#include "refuse.h"
#include "reply.h"
#include "request.h"

static struct genl_family family;

/* The socket's owner counts too: a setuid program may be made to write to it. */
static bool may_manage(struct sk_buff *skb,
		       const struct memsamp_session *session)
{
	kuid_t owner = session->target.cred->euid;

	/* A container's root is not the host's, though they share a number. */
	if (!pid_vnr(session->target.reader))
		return false;
	if (uid_eq(current_euid(), owner) &&
	    uid_eq(NETLINK_CB(skb).sk->sk_uid, owner))
		return true;
	return netlink_capable(skb, CAP_SYS_PTRACE) &&
	       (netlink_capable(skb, CAP_PERFMON) ||
		netlink_capable(skb, CAP_SYS_ADMIN));
}

/* Describes @session, or the module if that is NULL. */
static int reply(struct genl_info *info, const struct memsamp_session *session)
{
	struct sk_buff *msg = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	void *header;

	if (!msg)
		return -ENOMEM;
	header = genlmsg_put_reply(msg, info, &family, 0, info->genlhdr->cmd);
	if (!header || (session ? memsamp_put_session(msg, session) :
				  memsamp_put_capabilities(msg))) {
		nlmsg_free(msg);
		return -EMSGSIZE;
	}
	genlmsg_end(msg, header);
	return genlmsg_reply(msg, info);
}

static int start(struct genl_info *info, struct file *device, const char **why)
{
	struct memsamp_request request = {};
	struct memsamp_session *session;
	int err;

	if (memsamp_device_session(device))
		return memsamp_refuse(
			why, -EBUSY, "that descriptor has its session already");
	err = memsamp_parse_start(info->attrs, &request, why);
	if (err)
		return err;
	session = memsamp_session_start(device, &request, why);
	if (IS_ERR(session))
		return PTR_ERR(session);
	memsamp_device_adopt(device, session);
	return reply(info, session);
}

static int set(struct genl_info *info, struct file *device, const char **why)
{
	struct memsamp_session *session = memsamp_device_session(device);
	struct memsamp_request request = {};
	int err;

	if (!session || !session->running)
		return memsamp_refuse(why, -ENOENT,
				      "that descriptor has no running session");
	err = memsamp_parse_set(info->attrs, &request, why);
	if (!err)
		memsamp_session_change(session, &request);
	return err;
}

/* Holding the open device is the right to give these commands. */
static int do_by_descriptor(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *fd = info->attrs[MEMSAMP_A_FD];
	struct file *device = fd ? memsamp_device_get(nla_get_u32(fd)) : NULL;
	const char **why = &info->extack->_msg;
	int err;

	if (!device)
		return memsamp_refuse(why, fd ? -EBADF : -EINVAL,
				      "give a descriptor of " MEMSAMP_DEVICE);
	err = mutex_lock_killable(&memsamp_lock);
	if (err)
		goto put;
	if (info->genlhdr->cmd == MEMSAMP_CMD_START)
		err = start(info, device, why);
	else
		err = set(info, device, why);
	mutex_unlock(&memsamp_lock);
put:
	fput(device);
	return err;
}

static int get_or_stop(struct sk_buff *skb, struct genl_info *info, u32 id,
		       const char **why)
{
	struct memsamp_session *session = memsamp_session_next(id);

	if (!session || session->id != id)
		return memsamp_refuse(why, -ENOENT, "there is no such session");
	if (!may_manage(skb, session))
		return memsamp_refuse(why, -EPERM,
				      "that session is another user's");
	if (info->genlhdr->cmd == MEMSAMP_CMD_STOP)
		memsamp_session_stop(session);
	return reply(info, session);
}

static int do_by_id(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *id = info->attrs[MEMSAMP_A_ID];
	const char **why = &info->extack->_msg;
	int err;

	if (!id)
		return memsamp_refuse(why, -EINVAL, "give a session's id");
	if (mutex_lock_killable(&memsamp_lock))
		return -EINTR;
	err = get_or_stop(skb, info, nla_get_u32(id), why);
	mutex_unlock(&memsamp_lock);
	return err;
}

static int do_capabilities(struct sk_buff *skb, struct genl_info *info)
{
	int err;

	if (mutex_lock_killable(&memsamp_lock))
		return -EINTR;
	err = reply(info, NULL);
	mutex_unlock(&memsamp_lock);
	return err;
}

static bool dump_one(struct sk_buff *msg, struct netlink_callback *cb,
		     const struct memsamp_session *session)
{
	void *header =
		genlmsg_put(msg, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
			    &family, NLM_F_MULTI, MEMSAMP_CMD_GET);

	if (!header)
		return false;
	if (memsamp_put_session(msg, session)) {
		genlmsg_cancel(msg, header);
		return false;
	}
	genlmsg_end(msg, header);
	return true;
}

static int dump_sessions(struct sk_buff *msg, struct netlink_callback *cb)
{
	const struct memsamp_session *session;

	if (mutex_lock_killable(&memsamp_lock))
		return -EINTR;
	while ((session = memsamp_session_next(cb->args[0]))) {
		if (may_manage(cb->skb, session) && !dump_one(msg, cb, session))
			break;
		cb->args[0] = session->id + 1L;
	}
	mutex_unlock(&memsamp_lock);
	return msg->len;
}

#define POLICY(table) .policy = table, .maxattr = ARRAY_SIZE(table) - 1

static const struct genl_ops operations[] = {
	{
		.cmd = MEMSAMP_CMD_CAPABILITIES,
		.doit = do_capabilities,
	},
	{
		.cmd = MEMSAMP_CMD_START,
		.doit = do_by_descriptor,
		POLICY(memsamp_start_policy),
	},
	{
		.cmd = MEMSAMP_CMD_STOP,
		.doit = do_by_id,
		POLICY(memsamp_id_policy),
	},
	{
		.cmd = MEMSAMP_CMD_GET,
		.doit = do_by_id,
		.dumpit = dump_sessions,
		POLICY(memsamp_id_policy),
	},
	{
		.cmd = MEMSAMP_CMD_SET,
		.doit = do_by_descriptor,
		POLICY(memsamp_set_policy),
	},
};

static struct genl_family family __ro_after_init = {
	.name = MEMSAMP_GENL_NAME,
	.version = MEMSAMP_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};

int __init memsamp_netlink_register(void)
{
	return genl_register_family(&family);
}

void memsamp_netlink_unregister(void)
{
	genl_unregister_family(&family);
}
