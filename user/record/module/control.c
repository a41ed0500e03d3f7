// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/module/control.h"
#include "util/alloc.h"

/* Room for the most guards. */
#define REQUEST_SIZE 8192

struct control {
	struct nl_sock *socket;
	int family;
};

/* One request, and what has come of it. */
struct exchange {
	void (*read_reply)(struct nlmsghdr *reply, void *result);
	void *result;
	struct source_reason *why;
	bool is_over;
	bool failed;
};

struct control *control_open(struct source_reason *why)
{
	struct control *control = xcalloc(1, sizeof(*control));
	int error, on = 1;

	control->socket = nl_socket_alloc();
	error = control->socket ? genl_connect(control->socket) : -NLE_NOMEM;
	if (!error) {
		control->family =
			genl_ctrl_resolve(control->socket, MEMSAMP_GENL_NAME);
		error = control->family < 0 ? control->family : 0;
	}
	if (error) {
		if (error == -NLE_OBJ_NOTFOUND)
			source_refuse(why, MODULE_ABSENT);
		else
			source_refuse(why, "cannot use netlink: %s",
				      nl_geterror(error));
		control_close(control);
		return NULL;
	}
	setsockopt(nl_socket_get_fd(control->socket), SOL_NETLINK,
		   NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(nl_socket_get_fd(control->socket), SOL_NETLINK,
		   NETLINK_CAP_ACK, &on, sizeof(on));
	return control;
}

void control_close(struct control *control)
{
	if (control)
		nl_socket_free(control->socket);
	free(control);
}

static int on_reply(struct nl_msg *reply, void *argument)
{
	struct exchange *exchange = argument;

	if (exchange->read_reply)
		exchange->read_reply(nlmsg_hdr(reply), exchange->result);
	return NL_OK;
}

static int on_ack(struct nl_msg *ack, void *argument)
{
	struct exchange *exchange = argument;

	(void)ack;
	exchange->is_over = true;
	return NL_STOP;
}

static int on_error(struct sockaddr_nl *from, struct nlmsgerr *error,
		    void *argument)
{
	struct nlmsghdr *header = (void *)((char *)error - NLMSG_HDRLEN);
	struct exchange *exchange = argument;
	struct nlattr *text = NULL;

	(void)from;
	if (header->nlmsg_flags & NLM_F_CAPPED)
		text = nlmsg_find_attr(header, sizeof(*error),
				       NLMSGERR_ATTR_MSG);
	source_refuse(exchange->why, "the module refuses: %s",
		      text ? nla_get_string(text) : strerror(-error->error));
	exchange->is_over = true;
	exchange->failed = true;
	return NL_STOP;
}

static struct nl_msg *new_request(const struct control *control,
				  enum memsamp_command command)
{
	struct nl_msg *request = nlmsg_alloc_size(REQUEST_SIZE);

	if (!request)
		out_of_memory();
	genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, control->family, 0, 0,
		    command, MEMSAMP_GENL_VERSION);
	return request;
}

/* Frees @request. */
static bool transact(struct control *control, struct nl_msg *request,
		     struct exchange exchange)
{
	struct nl_cb *handlers = nl_socket_get_cb(control->socket);
	int result = nl_send_auto(control->socket, request);

	nlmsg_free(request);
	nl_cb_set(handlers, NL_CB_VALID, NL_CB_CUSTOM, on_reply, &exchange);
	nl_cb_set(handlers, NL_CB_ACK, NL_CB_CUSTOM, on_ack, &exchange);
	nl_cb_err(handlers, NL_CB_CUSTOM, on_error, &exchange);
	while (result >= 0 && !exchange.is_over)
		result = nl_recvmsgs(control->socket, handlers);
	nl_cb_put(handlers);
	if (!exchange.is_over)
		return source_refuse(exchange.why,
				     "cannot reach the module: %s",
				     nl_geterror(result));
	return !exchange.failed;
}

static uint32_t get_u32(const struct nlattr *attribute)
{
	return attribute ? nla_get_u32(attribute) : 0;
}

static void read_source(struct nlattr *nest,
			struct module_capabilities *capabilities)
{
	struct nlattr *found[MEMSAMP_SOURCE_A_MAX + 1];
	struct source_offer *offer;

	if (nla_parse_nested(found, MEMSAMP_SOURCE_A_MAX, nest, NULL) ||
	    get_u32(found[MEMSAMP_SOURCE_A_ID]) >= NR_MODULE_SOURCES)
		return;
	offer = &capabilities->sources[get_u32(found[MEMSAMP_SOURCE_A_ID])];
	offer->is_usable = found[MEMSAMP_SOURCE_A_USABLE];
	offer->events = get_u32(found[MEMSAMP_SOURCE_A_EVENTS]);
	offer->max_window = get_u32(found[MEMSAMP_SOURCE_A_MAX_WINDOW]);
	if (found[MEMSAMP_SOURCE_A_REASON])
		nla_strlcpy(offer->reason.text, found[MEMSAMP_SOURCE_A_REASON],
			    sizeof(offer->reason.text));
}

static void read_capabilities(struct nlmsghdr *reply, void *result)
{
	struct module_capabilities *capabilities = result;
	struct nlattr *attribute;
	int left;

	nlmsg_for_each_attr(attribute, reply, GENL_HDRLEN, left) {
		if (nla_type(attribute) == MEMSAMP_A_SOURCE_INFO)
			read_source(attribute, capabilities);
		else if (nla_type(attribute) == MEMSAMP_A_MODEL)
			capabilities->is_model = true;
	}
}

bool control_get_capabilities(struct control *control,
			      struct module_capabilities *capabilities,
			      struct source_reason *why)
{
	*capabilities = (struct module_capabilities){ 0 };
	for (size_t i = 0; i < NR_MODULE_SOURCES; i++)
		source_refuse(
			&capabilities->sources[i].reason,
			"the module has no such source on this architecture");
	return transact(control, new_request(control, MEMSAMP_CMD_CAPABILITIES),
			(struct exchange){ .read_reply = read_capabilities,
					   .result = capabilities,
					   .why = why });
}

static void read_cpus(const struct nlattr *bitmap,
		      struct module_session *session)
{
	const uint32_t *words = nla_data(bitmap);
	uint32_t bits = nla_len(bitmap) / sizeof(*words) * 32;

	session->cpus = xcalloc(bits, sizeof(*session->cpus));
	for (uint32_t cpu = 0; cpu < bits; cpu++)
		if (words[cpu / 32] >> cpu % 32 & 1)
			session->cpus[session->nr_cpus++] = cpu;
}

static void read_counts(struct nlattr *nest, struct module_session *session)
{
	struct nlattr *count;
	int left;

	nla_for_each_nested(count, nest, left)
		if (nla_type(count) <= MEMSAMP_COUNT_MAX)
			session->counts[nla_type(count)] = nla_get_u64(count);
}

static void read_session(struct nlmsghdr *reply, void *result)
{
	struct module_session *session = result;
	struct module_settings *settings = &session->settings;
	struct nlattr *found[MEMSAMP_A_MAX + 1];

	if (nlmsg_parse(reply, GENL_HDRLEN, found, MEMSAMP_A_MAX, NULL))
		return;
	session->id = get_u32(found[MEMSAMP_A_ID]);
	session->is_stopped = found[MEMSAMP_A_STOPPED];
	settings->window = get_u32(found[MEMSAMP_A_WINDOW]);
	settings->ratio = get_u32(found[MEMSAMP_A_RATIO]);
	settings->budget = get_u32(found[MEMSAMP_A_BUDGET]);
	settings->ring_size = get_u32(found[MEMSAMP_A_RING_SIZE]);
	settings->aux_size = get_u32(found[MEMSAMP_A_AUX_SIZE]);
	if (found[MEMSAMP_A_CPUS] && !session->cpus)
		read_cpus(found[MEMSAMP_A_CPUS], session);
	if (found[MEMSAMP_A_COUNTS])
		read_counts(found[MEMSAMP_A_COUNTS], session);
}

static bool ask_for_session(struct control *control, struct nl_msg *request,
			    struct module_session *session,
			    struct source_reason *why)
{
	return transact(control, request,
			(struct exchange){ .read_reply = read_session,
					   .result = session,
					   .why = why });
}

static void put_if_set(struct nl_msg *request, enum memsamp_attribute type,
		       uint32_t value)
{
	if (value)
		nla_put_u32(request, type, value);
}

static void put_pace(struct nl_msg *request, int device,
		     const struct module_settings *settings)
{
	nla_put_u32(request, MEMSAMP_A_FD, device);
	put_if_set(request, MEMSAMP_A_RATIO, settings->ratio);
	put_if_set(request, MEMSAMP_A_BUDGET, settings->budget);
}

static void put_settings(struct nl_msg *request,
			 const struct module_settings *settings)
{
	put_if_set(request, MEMSAMP_A_EVENT, settings->event);
	put_if_set(request, MEMSAMP_A_MIN_LATENCY, settings->min_latency);
	put_if_set(request, MEMSAMP_A_WINDOW, settings->window);
	put_if_set(request, MEMSAMP_A_RING_SIZE, settings->ring_size);
	put_if_set(request, MEMSAMP_A_AUX_SIZE, settings->aux_size);
	nla_put_u64(request, MEMSAMP_A_SEED, settings->seed);
}

static void put_target(struct nl_msg *message,
		       const struct source_request *request, int cgroup)
{
	if (request->target == TARGET_PROCESS)
		nla_put_u32(message, MEMSAMP_A_PID, request->pid);
	else if (request->target == TARGET_CGROUP)
		nla_put_u32(message, MEMSAMP_A_CGROUP_FD, cgroup);
	else
		nla_put_flag(message, MEMSAMP_A_ALL);
	if (request->launched)
		nla_put_flag(message, MEMSAMP_A_ON_EXEC);
}

bool control_start(struct control *control, int device,
		   enum memsamp_source_id source,
		   const struct source_request *request,
		   struct module_session *session, struct source_reason *why)
{
	struct nl_msg *message;
	int cgroup = -1;
	bool started;

	if (request->target == TARGET_CGROUP) {
		cgroup = open(request->cgroup,
			      O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (cgroup < 0)
			return source_refuse(why, "cannot open %.300s: %s",
					     request->cgroup, strerror(errno));
	}
	message = new_request(control, MEMSAMP_CMD_START);
	nla_put_u32(message, MEMSAMP_A_SOURCE, source);
	put_target(message, request, cgroup);
	put_pace(message, device, &session->settings);
	put_settings(message, &session->settings);
	started = ask_for_session(control, message, session, why);
	if (cgroup >= 0)
		close(cgroup);
	return started;
}

bool control_ask(struct control *control, enum memsamp_command command,
		 struct module_session *session, struct source_reason *why)
{
	struct nl_msg *request = new_request(control, command);

	nla_put_u32(request, MEMSAMP_A_ID, session->id);
	return ask_for_session(control, request, session, why);
}

bool control_set_pace(struct control *control, int device,
		      const struct module_settings *settings,
		      struct source_reason *why)
{
	struct nl_msg *request = new_request(control, MEMSAMP_CMD_SET);

	put_pace(request, device, settings);
	return transact(control, request, (struct exchange){ .why = why });
}

bool control_set_guards(struct control *control, int device,
			const struct memsamp_guard *guards, size_t count,
			struct source_reason *why)
{
	struct nl_msg *request = new_request(control, MEMSAMP_CMD_SET);

	nla_put_u32(request, MEMSAMP_A_FD, device);
	nla_put(request, MEMSAMP_A_GUARDS, (int)(count * sizeof(*guards)),
		guards);
	return transact(control, request, (struct exchange){ .why = why });
}
