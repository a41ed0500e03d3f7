// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <net/netlink.h>

#include "reply.h"
#include "source.h"

static int put_source(struct sk_buff *msg, const struct memsamp_source *source)
{
	struct nlattr *nest = nla_nest_start(msg, MEMSAMP_A_SOURCE_INFO);
	const char *why = "it needs root or CAP_PERFMON";
	u32 events = 0;
	/* A probe may interrupt every CPU, and keep perf out for a moment. */
	bool usable = (!source->is_hardware || perfmon_capable()) &&
		      !memsamp_source_check(source, &events, &why);

	if (!nest || nla_put_u32(msg, MEMSAMP_SOURCE_A_ID, source->id) ||
	    nla_put_string(msg, MEMSAMP_SOURCE_A_NAME, source->name) ||
	    (usable && nla_put_flag(msg, MEMSAMP_SOURCE_A_USABLE)) ||
	    nla_put_string(msg, MEMSAMP_SOURCE_A_REASON, why) ||
	    nla_put_u32(msg, MEMSAMP_SOURCE_A_EVENTS, events) ||
	    nla_put_u32(msg, MEMSAMP_SOURCE_A_MAX_WINDOW, source->max_window))
		return -EMSGSIZE;
	nla_nest_end(msg, nest);
	return 0;
}

int memsamp_put_capabilities(struct sk_buff *msg)
{
	for (size_t i = 0; memsamp_sources[i]; i++)
		if (put_source(msg, memsamp_sources[i]))
			return -EMSGSIZE;
	if (IS_ENABLED(CONFIG_MEMSAMP_MODEL) &&
	    nla_put_flag(msg, MEMSAMP_A_MODEL))
		return -EMSGSIZE;
	return nla_put_u64_64bit(msg, MEMSAMP_A_RING_LIMIT,
				 memsamp_ring_limit(), MEMSAMP_A_PAD);
}

static bool put_target(struct sk_buff *msg, const struct memsamp_target *target)
{
	if (target->kind == MEMSAMP_TARGET_PROCESS)
		return !nla_put_u32(msg, MEMSAMP_A_PID, pid_vnr(target->root));
	if (target->kind == MEMSAMP_TARGET_CGROUP)
		return !nla_put_u64_64bit(msg, MEMSAMP_A_CGROUP_ID,
					  cgroup_id(target->cgroup),
					  MEMSAMP_A_PAD);
	return !nla_put_flag(msg, MEMSAMP_A_ALL);
}

static bool put_settings(struct sk_buff *msg,
			 const struct memsamp_settings *settings)
{
	return !nla_put_u32(msg, MEMSAMP_A_EVENT, settings->event) &&
	       !nla_put_u32(msg, MEMSAMP_A_WINDOW, settings->window) &&
	       !nla_put_u32(msg, MEMSAMP_A_RATIO, settings->ratio) &&
	       !nla_put_u32(msg, MEMSAMP_A_BUDGET, settings->budget) &&
	       !nla_put_u32(msg, MEMSAMP_A_RING_SIZE, settings->ring_size) &&
	       !nla_put_u32(msg, MEMSAMP_A_AUX_SIZE, settings->aux_size) &&
	       !nla_put_u32(msg, MEMSAMP_A_WATERMARK, settings->watermark);
}

static bool put_cpus(struct sk_buff *msg, const struct memsamp_session *session)
{
	size_t size = BITS_TO_U32(nr_cpu_ids) * sizeof(u32);
	struct nlattr *attr = nla_reserve(msg, MEMSAMP_A_CPUS, size);
	const struct memsamp_cpu *cpu;
	unsigned int id;
	u32 *words;

	if (!attr)
		return false;
	words = memset(nla_data(attr), 0, size);
	memsamp_for_each_cpu(cpu, session, id)
		words[id / 32] |= BIT(id % 32);
	return true;
}

static bool put_counts(struct sk_buff *msg,
		       const struct memsamp_session *session)
{
	struct nlattr *nest = nla_nest_start(msg, MEMSAMP_A_COUNTS);

	if (!nest)
		return false;
	for (int i = MEMSAMP_COUNT_WINDOWS; i <= MEMSAMP_COUNT_MAX; i++)
		if (nla_put_u64_64bit(msg, i, memsamp_session_count(session, i),
				      MEMSAMP_COUNT_PAD))
			return false;
	nla_nest_end(msg, nest);
	return true;
}

int memsamp_put_session(struct sk_buff *msg,
			const struct memsamp_session *session)
{
	uid_t uid =
		from_kuid_munged(current_user_ns(), session->target.cred->euid);

	if (nla_put_u32(msg, MEMSAMP_A_ID, session->id) ||
	    nla_put_u32(msg, MEMSAMP_A_UID, uid) ||
	    nla_put_u32(msg, MEMSAMP_A_SOURCE, session->source->id) ||
	    (!session->running && nla_put_flag(msg, MEMSAMP_A_STOPPED)) ||
	    !put_target(msg, &session->target) ||
	    !put_settings(msg, &session->settings) || !put_cpus(msg, session) ||
	    !put_counts(msg, session))
		return -EMSGSIZE;
	return 0;
}
