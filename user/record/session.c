// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/collector.h"
#include "record/registry.h"
#include "record/session.h"
#include "util/clock.h"

#define GUARD_SIZE 1024

const char *record_mode_name(enum record_mode mode)
{
	static const char *const names[] = {
		[MODE_TIMED] = "timed",
		[MODE_COUNTED] = "counted",
		[MODE_FULL] = "full",
		[MODE_SPATIAL] = "spatial",
	};

	return names[mode];
}

static void append(char text[GUARD_SIZE], const char *joint, const char *words)
{
	size_t length = strlen(text);

	snprintf(text + length, GUARD_SIZE - length, "%s%s",
		 length ? joint : "", words);
}

static void describe_event(const struct source_request *request,
			   char text[GUARD_SIZE])
{
	static const char *const words[] = {
		[EVENT_ACCESSES] = "",
		[EVENT_LATENCY] = "loads sampled by latency",
		[EVENT_L1_MISS] = "L1 misses only",
		[EVENT_LLC_MISS] = "last-level cache misses only",
		[EVENT_PAGE_FAULTS] = "page faults only",
	};

	if (request->event == EVENT_LATENCY && request->min_latency)
		snprintf(text, GUARD_SIZE, "loads of %u cycles or more",
			 request->min_latency);
	else if (request->event == EVENT_ACCESSES &&
		 request->loads != request->stores)
		snprintf(text, GUARD_SIZE, "%s only",
			 request->loads ? "loads" : "stores");
	else
		snprintf(text, GUARD_SIZE, "%s", words[request->event]);
}

static const char *describe_guard(const struct source_request *request,
				  char text[GUARD_SIZE])
{
	describe_event(request, text);
	if (request->nr_functions)
		append(text, " ", "in");
	for (size_t i = 0; i < request->nr_functions; i++)
		append(text, i ? ", " : " ", request->functions[i]);
	if (request->callees)
		append(text, " ", "and callees");
	if (request->roi)
		append(text, " ", "between region marks");
	return *text ? text : NULL;
}

static void init_state(struct session *session, const struct session_plan *plan,
		       const struct mst_info *info)
{
	struct session_state *state = &session->state;

	memset(state, 0, sizeof(*state));
	state->version = STATE_VERSION;
	state->pid = plan->request.pid;
	state->uid = geteuid();
	state->ratio = plan->request.ratio;
	state->target = plan->request.target;
	state->event = plan->request.event;
	state->budget = plan->request.budget;
	snprintf(state->source, sizeof(state->source), "%s", info->source);
	snprintf(state->mode, sizeof(state->mode), "%s",
		 info->mode ? info->mode : "");
	snprintf(state->command, sizeof(state->command), "%s", plan->command);
	snprintf(state->file, sizeof(state->file), "%s", session->output.path);
}

static int open_sink(struct session *session, const struct session_plan *plan,
		     struct sink **sink)
{
	const struct source_request *request = &plan->request;
	char guard[GUARD_SIZE];
	struct utsname host;
	struct mst_info info = {
		.source = plan->source->name,
		.host = host.nodename,
		.command = plan->command,
		.guard = describe_guard(request, guard),
		.capabilities = plan->source->capabilities,
		.ratio = request->ratio,
		.window = request->window,
		.seed = request->seed,
		.start_ns = now_ns(),
		.start_unix_ns = clock_ns(CLOCK_REALTIME),
	};

	uname(&host);
	if (plan->source->options & OPTION_MODE)
		info.mode = record_mode_name(request->mode);
	if (plan->source->describe)
		plan->source->describe(request, &info);
	init_state(session, plan, &info);
	return sink_open(session->output.fd, &info, sink);
}

static bool fork_collector(struct session *session,
			   const struct session_plan *plan, struct sink *sink)
{
	int channel[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel))
		return false;
	session->state.id = fork();
	if (!session->state.id)
		collector_run(&(struct collector_plan){
			.source = plan->source,
			.request = &plan->request,
			.duration_ns = plan->duration_ns,
			.max_bytes = plan->max_bytes,
			.sink = sink,
			.state = &session->state,
			.output = session->output.fd,
			.draft = session->output.draft,
			.channel = channel[1],
			.folder = session->folder,
		});
	session->channel = channel[0];
	close(channel[1]);
	return session->state.id > 0;
}

static bool start_writing(struct session *session,
			  const struct session_plan *plan,
			  struct source_reason *why)
{
	/* It becomes the collector's. Our copy is never used again. */
	struct sink *sink;
	int error = open_sink(session, plan, &sink);

	if (error)
		return source_refuse(
			why,
			"cannot write %.300s: %s; make room, or choose another file with -o",
			session->output.path, strerror(-error));
	return fork_collector(session, plan, sink) ||
	       source_refuse(why,
			     "cannot start the collector: %s; see 'ulimit -a'",
			     strerror(errno));
}

bool session_open(struct session *session, const struct session_plan *plan,
		  int folder, struct source_reason *why)
{
	char *name = output_expand(plan->output, plan->request.pid);
	bool done = output_open(&session->output, name, why);

	free(name);
	if (!done)
		return false;
	session->folder = folder;
	done = start_writing(session, plan, why);
	close(session->output.fd);
	if (!done)
		output_withdraw(&session->output);
	return done;
}

static void send_order(struct session *session, enum order order)
{
	char byte = order;

	send(session->channel, &byte, 1, MSG_NOSIGNAL);
}

void session_hear(struct session *session)
{
	if (!state_read(session->channel, &session->state))
		session->state.end = END_KILLED;
	if (session->state.end == END_NONE)
		return;
	close(session->channel);
	session->channel = -1;
	registry_forget(session->folder, session->state.id);
	waitpid(session->state.id, NULL, 0);
}

bool session_begin(struct session *session, struct source_reason *why)
{
	send_order(session, ORDER_BEGIN);
	session_hear(session);
	if (session->state.end == END_REFUSED)
		source_refuse(why, "%s", session->state.refusal);
	else if (output_publish(&session->output, why))
		return true;
	session_abandon(session);
	return false;
}

void session_stop(struct session *session)
{
	shutdown(session->channel, SHUT_WR);
}

void session_detach(struct session *session)
{
	send_order(session, ORDER_DETACH);
	close(session->channel);
	session->channel = -1;
}

void session_abandon(struct session *session)
{
	session_stop(session);
	while (session->channel >= 0)
		session_hear(session);
	output_withdraw(&session->output);
}
