// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "abi.h"
#include "tap.h"

struct answer answer;

void link_open(struct link *link)
{
	const int on = 1;
	int fd;

	link->socket = nl_socket_alloc();
	require(link->socket && !genl_connect(link->socket));
	link->family = genl_ctrl_resolve(link->socket, MEMSAMP_GENL_NAME);
	require(link->family > 0);
	fd = nl_socket_get_fd(link->socket);
	require(!setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)));
	require(!setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)));
}

static void link_close(struct link *link)
{
	nl_socket_free(link->socket);
}

struct nl_msg *new_request(const struct link *link, int command, int flags)
{
	struct nl_msg *msg = nlmsg_alloc_size(1 << 14);

	require(msg && genlmsg_put(msg, NL_AUTO_PORT, NL_AUTO_SEQ, link->family,
				   0, flags, command, MEMSAMP_GENL_VERSION));
	return msg;
}

void put_attribute(struct nl_msg *msg, const struct attribute *attribute)
{
	int type = attribute->type;

	if (attribute->data)
		require(!nla_put(msg, type, attribute->value, attribute->data));
	else if (type == MEMSAMP_A_ALL || type == MEMSAMP_A_ON_EXEC)
		require(!nla_put_flag(msg, type));
	else if (type == MEMSAMP_A_SEED)
		require(!nla_put_u64(msg, type, attribute->value));
	else
		require(!nla_put_u32(msg, type, attribute->value));
}

static void take_source(struct nlattr *nest)
{
	struct nlattr *attrs[MEMSAMP_SOURCE_A_MAX + 1];
	struct source_info *source = &answer.sources[answer.nr_sources];

	require(answer.nr_sources++ < MAX_SOURCES);
	require(!nla_parse_nested(attrs, MEMSAMP_SOURCE_A_MAX, nest, NULL));
	source->id = nla_get_u32(attrs[MEMSAMP_SOURCE_A_ID]);
	source->usable = attrs[MEMSAMP_SOURCE_A_USABLE];
	nla_strlcpy(source->name, attrs[MEMSAMP_SOURCE_A_NAME],
		    sizeof(source->name));
	nla_strlcpy(source->reason, attrs[MEMSAMP_SOURCE_A_REASON],
		    sizeof(source->reason));
}

static void take_counts(struct nlattr *nest)
{
	struct nlattr *attrs[MEMSAMP_COUNT_MAX + 1];

	require(!nla_parse_nested(attrs, MEMSAMP_COUNT_MAX, nest, NULL));
	for (int i = MEMSAMP_COUNT_WINDOWS; i <= MEMSAMP_COUNT_MAX; i++)
		answer.counts[i] = nla_get_u64(attrs[i]);
}

static void take_reply(struct nlmsghdr *header)
{
	struct nlattr *attr = nlmsg_attrdata(header, GENL_HDRLEN);
	int left = nlmsg_attrlen(header, GENL_HDRLEN);

	answer.nr_replies++;
	memset(answer.values, 0, sizeof(answer.values));
	for (; nla_ok(attr, left); attr = nla_next(attr, &left)) {
		int type = nla_type(attr);

		require(type <= MEMSAMP_A_MAX);
		if (type == MEMSAMP_A_SOURCE_INFO)
			take_source(attr);
		else if (type == MEMSAMP_A_COUNTS)
			take_counts(attr);
		else if (type == MEMSAMP_A_RING_LIMIT)
			answer.values[type] = nla_get_u64(attr);
		else
			answer.values[type] =
				nla_len(attr) ? nla_get_u32(attr) : 1;
	}
}

static int take_verdict(struct nlmsghdr *header)
{
	const struct nlmsgerr *verdict = nlmsg_data(header);
	struct nlattr *message;

	if (header->nlmsg_type == NLMSG_DONE)
		return verdict->error;
	message = nlmsg_find_attr(header, sizeof(*verdict), NLMSGERR_ATTR_MSG);
	if (message)
		nla_strlcpy(answer.message, message, sizeof(answer.message));
	return verdict->error;
}

/* libnl's own receiver would fold the errno values together. */
int exchange(const struct link *link, struct nl_msg *msg)
{
	static uint64_t buffer[8192];

	memset(&answer, 0, sizeof(answer));
	require(nl_send_auto(link->socket, msg) > 0);
	nlmsg_free(msg);
	for (;;) {
		struct nlmsghdr *header = (void *)buffer;
		int left = recv(nl_socket_get_fd(link->socket), buffer,
				sizeof(buffer), 0);

		require(left > 0);
		for (; nlmsg_ok(header, left);
		     header = nlmsg_next(header, &left)) {
			if (header->nlmsg_type != link->family)
				return take_verdict(header);
			take_reply(header);
		}
	}
}

static int ask(int command, int flags, const struct attribute *first,
	       const struct attribute *second)
{
	struct nl_msg *msg;
	struct link link;
	int err;

	link_open(&link);
	msg = new_request(&link, command, flags);
	for (; first && first->type; first++)
		put_attribute(msg, first);
	for (; second && second->type; second++)
		put_attribute(msg, second);
	err = exchange(&link, msg);
	link_close(&link);
	return err;
}

int request(int command, const struct attribute *attributes)
{
	return ask(command, 0, attributes, NULL);
}

int list_sessions(void)
{
	require(!ask(MEMSAMP_CMD_GET, NLM_F_DUMP, NULL, NULL));
	return answer.nr_replies;
}

int usable_source(int unwanted)
{
	require(!request(MEMSAMP_CMD_CAPABILITIES, NULL));
	for (unsigned int i = 0; i < answer.nr_sources; i++)
		if (answer.sources[i].usable &&
		    (int)answer.sources[i].id != unwanted)
			return answer.sources[i].id;
	return -1;
}

static void map_ring(struct session *session, int cpu)
{
	session->control[cpu] = mmap(
		NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		session->fd, MEMSAMP_MMAP_OFFSET(cpu, MEMSAMP_AREA_CONTROL));
	session->data[cpu] =
		mmap(NULL, session->ring_size, PROT_READ, MAP_SHARED,
		     session->fd, MEMSAMP_MMAP_OFFSET(cpu, MEMSAMP_AREA_DATA));
	require(session->control[cpu] != MAP_FAILED);
	require(session->data[cpu] != MAP_FAILED);
}

int session_start(struct session *session, int source,
		  const struct attribute *attributes)
{
	int fd = open(MEMSAMP_DEVICE, O_RDWR | O_CLOEXEC);
	int err;

	*session = (struct session){ .fd = fd };
	if (fd < 0)
		return -errno;
	err = ask(MEMSAMP_CMD_START, 0, WITH(A(FD, fd), A(SOURCE, source)),
		  attributes);
	if (err) {
		close(fd);
		return err;
	}
	session->id = answer.values[MEMSAMP_A_ID];
	session->ring_size = answer.values[MEMSAMP_A_RING_SIZE];
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (answer.values[MEMSAMP_A_CPUS] >> cpu & 1)
			map_ring(session, cpu);
	return 0;
}

void session_stop(const struct session *session)
{
	require(!request(MEMSAMP_CMD_STOP, WITH(A(ID, session->id))));
}

void session_close(struct session *session)
{
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!session->control[cpu])
			continue;
		munmap(session->control[cpu], getpagesize());
		munmap((void *)session->data[cpu], session->ring_size);
	}
	close(session->fd);
}

uint64_t session_count(const struct session *session, enum memsamp_count count)
{
	require(!request(MEMSAMP_CMD_GET, WITH(A(ID, session->id))));
	return answer.counts[count];
}

static void copy_out(const struct session *session, int cpu, void *out,
		     size_t size)
{
	size_t at = session->control[cpu]->data.tail % session->ring_size;
	size_t room = session->ring_size - at;
	size_t first = size < room ? size : room;

	memcpy(out, session->data[cpu] + at, first);
	memcpy((char *)out + first, session->data[cpu], size - first);
}

const struct memsamp_record *session_read(struct session *session, int *cpu)
{
	static union {
		struct memsamp_record record;
		char bytes[1 << 20];
	} copy;

	for (int i = 0; i < MAX_CPUS; i++) {
		struct memsamp_cursor *cursor;
		uint64_t unread;

		if (!session->control[i])
			continue;
		cursor = &session->control[i]->data;
		unread = __atomic_load_n(&cursor->head, __ATOMIC_ACQUIRE) -
			 cursor->tail;
		if (!unread)
			continue;
		copy_out(session, i, &copy, sizeof(copy.record));
		require(copy.record.size >= sizeof(copy.record) &&
			copy.record.size <= unread &&
			copy.record.size <= sizeof(copy));
		copy_out(session, i, &copy, copy.record.size);
		__atomic_store_n(&cursor->tail, cursor->tail + copy.record.size,
				 __ATOMIC_RELEASE);
		if (cpu)
			*cpu = i;
		return &copy.record;
	}
	return NULL;
}

int session_poll(const struct session *session, int timeout_ms)
{
	struct pollfd device = { .fd = session->fd, .events = POLLIN };

	require(poll(&device, 1, timeout_ms) >= 0);
	return device.revents;
}
