// SPDX-License-Identifier: GPL-2.0
#include "request.h"
#include "source.h"

#define GUARDS_POLICY                                                          \
	{                                                                      \
		.type = NLA_BINARY,                                            \
		.len = MEMSAMP_GUARDS_MAX * sizeof(struct memsamp_guard)       \
	}

const struct nla_policy memsamp_start_policy[] = {
	[MEMSAMP_A_PAD] = { .type = NLA_FLAG },
	[MEMSAMP_A_FD] = { .type = NLA_U32 },
	[MEMSAMP_A_SOURCE] = { .type = NLA_U32 },
	[MEMSAMP_A_PID] = NLA_POLICY_MIN(NLA_U32, 1),
	[MEMSAMP_A_CGROUP_FD] = { .type = NLA_U32 },
	[MEMSAMP_A_ALL] = { .type = NLA_FLAG },
	[MEMSAMP_A_ON_EXEC] = { .type = NLA_FLAG },
	[MEMSAMP_A_EVENT] = NLA_POLICY_MAX(NLA_U32, MEMSAMP_EVENT_LLC_MISS),
	[MEMSAMP_A_MIN_LATENCY] = { .type = NLA_U32 },
	[MEMSAMP_A_WINDOW] = NLA_POLICY_MIN(NLA_U32, 1),
	[MEMSAMP_A_RATIO] = NLA_POLICY_MIN(NLA_U32, 1),
	[MEMSAMP_A_BUDGET] = NLA_POLICY_MIN(NLA_U32, 1),
	[MEMSAMP_A_SEED] = { .type = NLA_U64 },
	[MEMSAMP_A_RING_SIZE] = NLA_POLICY_MIN(NLA_U32, 1),
	[MEMSAMP_A_AUX_SIZE] = { .type = NLA_U32 },
	[MEMSAMP_A_WATERMARK] = NLA_POLICY_MIN(NLA_U32, 1),
	[MEMSAMP_A_GUARDS] = GUARDS_POLICY,
};

const struct nla_policy memsamp_set_policy[] = {
	[MEMSAMP_A_FD] = { .type = NLA_U32 },
	[MEMSAMP_A_RATIO] = NLA_POLICY_MIN(NLA_U32, 1),
	[MEMSAMP_A_BUDGET] = NLA_POLICY_MIN(NLA_U32, 1),
	[MEMSAMP_A_GUARDS] = GUARDS_POLICY,
};

const struct nla_policy memsamp_id_policy[] = {
	[MEMSAMP_A_ID] = { .type = NLA_U32 },
};

static u32 get_u32(struct nlattr **attrs, enum memsamp_attribute type)
{
	return attrs[type] ? nla_get_u32(attrs[type]) : 0;
}

int memsamp_parse_set(struct nlattr **attrs, struct memsamp_request *request,
		      const char **why)
{
	const struct nlattr *guards = attrs[MEMSAMP_A_GUARDS];

	request->settings.ratio = get_u32(attrs, MEMSAMP_A_RATIO);
	request->settings.budget = get_u32(attrs, MEMSAMP_A_BUDGET);
	if (request->settings.budget > MEMSAMP_BUDGET_MAX)
		return memsamp_refuse(why, -ERANGE,
				      "the budget is at most half of the time");
	if (!guards)
		return 0;
	request->guards =
		memsamp_guards_create(nla_data(guards), nla_len(guards), why);
	return PTR_ERR_OR_ZERO(request->guards);
}

static int parse_source(struct nlattr **attrs, struct memsamp_request *request,
			const char **why)
{
	u32 id = get_u32(attrs, MEMSAMP_A_SOURCE);

	if (!attrs[MEMSAMP_A_SOURCE])
		return memsamp_refuse(why, -EINVAL, "name a source");
	for (size_t i = 0; memsamp_sources[i]; i++) {
		if (memsamp_sources[i]->id == id) {
			request->source = memsamp_sources[i];
			return 0;
		}
	}
	return memsamp_refuse(why, -EOPNOTSUPP,
			      "this architecture has no such source");
}

static int parse_target(struct nlattr **attrs, struct memsamp_target_spec *spec,
			const char **why)
{
	const struct nlattr *pid = attrs[MEMSAMP_A_PID];
	const struct nlattr *cgroup = attrs[MEMSAMP_A_CGROUP_FD];

	if (!!pid + !!cgroup + !!attrs[MEMSAMP_A_ALL] != 1)
		return memsamp_refuse(why, -EINVAL,
				      "name one process, one cgroup, or all");
	spec->on_exec = attrs[MEMSAMP_A_ON_EXEC];
	if (spec->on_exec && !pid)
		return memsamp_refuse(why, -EINVAL,
				      "only a process can be awaited to exec");
	if (pid || cgroup) {
		spec->kind =
			pid ? MEMSAMP_TARGET_PROCESS : MEMSAMP_TARGET_CGROUP;
		spec->number = nla_get_u32(pid ?: cgroup);
	} else {
		spec->kind = MEMSAMP_TARGET_ALL;
	}
	return 0;
}

int memsamp_parse_start(struct nlattr **attrs, struct memsamp_request *request,
			const char **why)
{
	struct memsamp_settings *settings = &request->settings;
	int err;

	err = parse_source(attrs, request, why);
	if (err)
		return err;
	err = parse_target(attrs, &request->target, why);
	if (err)
		return err;

	settings->event = get_u32(attrs, MEMSAMP_A_EVENT);
	settings->min_latency = get_u32(attrs, MEMSAMP_A_MIN_LATENCY);
	settings->window = get_u32(attrs, MEMSAMP_A_WINDOW);
	settings->ring_size = get_u32(attrs, MEMSAMP_A_RING_SIZE);
	settings->aux_size = get_u32(attrs, MEMSAMP_A_AUX_SIZE);
	settings->watermark = get_u32(attrs, MEMSAMP_A_WATERMARK);
	if (attrs[MEMSAMP_A_SEED])
		settings->seed = nla_get_u64(attrs[MEMSAMP_A_SEED]);
	if (max(settings->ring_size, settings->aux_size) >
	    MEMSAMP_RING_SIZE_MAX)
		return memsamp_refuse(why, -ERANGE,
				      "a ring takes at most 256 MiB");
	return memsamp_parse_set(attrs, request, why);
}
