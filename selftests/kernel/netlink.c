// SPDX-License-Identifier: GPL-2.0
/*
 * What the module says of itself, and bad, malformed and random requests.
 *
 * boot: x86-6.1 x86-6.12 ppc64le
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <netlink/genl/genl.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define RANDOM_REQUESTS 3000

static int device, source;

static void check_capabilities(void)
{
	bool explained = true;

	check_eq(0, request(MEMSAMP_CMD_CAPABILITIES, NULL),
		 "the module tells its capabilities");
	for (unsigned int i = 0; i < answer.nr_sources; i++) {
		const struct source_info *info = &answer.sources[i];

		note("%s is %susable: %s", info->name, info->usable ? "" : "un",
		     info->reason);
		explained &= info->name[0] && info->reason[0];
	}
	check(answer.nr_sources && explained,
	      "each source has a name and a reason");
	check(!answer.values[MEMSAMP_A_MODEL], "it is not the model's build");
	check_eq(0, list_sessions(), "it has no session at first");
}

static void check_refused(const char *what, int expected, int err)
{
	if (!check(err == -expected && answer.message[0],
		   "%s is refused, with a reason", what))
		note("expected %d, got %d: '%s'", -expected, err,
		     answer.message);
}

static void refuse(const char *what, int expected, int command,
		   const struct attribute *attributes)
{
	check_refused(what, expected, request(command, attributes));
}

static void refuse_start(const char *what, int expected,
			 const struct attribute *attributes)
{
	struct session session;
	int err = session_start(&session, source, attributes);

	check_refused(what, expected, err);
	if (!err)
		session_close(&session);
}

static void check_bad_commands(void)
{
	refuse("a start without a descriptor", EINVAL, MEMSAMP_CMD_START,
	       WITH(A(SOURCE, source), A(ALL, 1)));
	refuse("a start without a source", EINVAL, MEMSAMP_CMD_START,
	       WITH(A(FD, device), A(ALL, 1)));
	refuse("a stop without an id", EINVAL, MEMSAMP_CMD_STOP, NULL);
	refuse("stopping no session", ENOENT, MEMSAMP_CMD_STOP,
	       WITH(A(ID, UINT32_MAX)));
	refuse("asking for no session", ENOENT, MEMSAMP_CMD_GET,
	       WITH(A(ID, 0)));
	refuse("changing no session", ENOENT, MEMSAMP_CMD_SET,
	       WITH(A(FD, device), A(RATIO, 10)));
	refuse("another command's attribute", EINVAL, MEMSAMP_CMD_STOP,
	       WITH(A(ID, 1), A(RATIO, 10)));
	check_eq(-EOPNOTSUPP, request(200, NULL),
		 "an unknown command is refused");
}

static void check_bad_targets(void)
{
	refuse_start("another file's descriptor", EBADF,
		     WITH(A(FD, STDIN_FILENO), A(ALL, 1)));
	refuse_start("a closed descriptor", EBADF,
		     WITH(A(FD, UINT32_MAX), A(ALL, 1)));
	refuse_start("an unknown source", EOPNOTSUPP,
		     WITH(A(SOURCE, 99), A(ALL, 1)));
	refuse_start("no target", EINVAL, NULL);
	refuse_start("a second target", EINVAL, WITH(A(PID, 1), A(ALL, 1)));
	refuse_start("process 0", ERANGE, WITH(A(PID, 0)));
	refuse_start("a missing process", ESRCH, WITH(A(PID, INT32_MAX)));
	refuse_start("a kernel thread", EINVAL, WITH(A(PID, 2)));
	refuse_start("a file for a cgroup", EBADF,
		     WITH(A(CGROUP_FD, STDIN_FILENO)));
	refuse_start("awaiting everybody's exec", EINVAL,
		     WITH(A(ALL, 1), A(ON_EXEC, 1)));
}

#define ALL_WITH(...) WITH(A(ALL, 1), __VA_ARGS__)

static void check_bad_guards(void)
{
	static const struct memsamp_guard many[MEMSAMP_GUARDS_MAX + 1];
	const struct memsamp_guard backwards = { 1, 0, 8192, 4096 };
	const struct memsamp_guard kernel = { 1, 0, 4096, UINT64_MAX };
	const struct memsamp_guard reserved = { 1, 1, 4096, 8192 };

	refuse_start("a guard that ends before it starts", EINVAL,
		     ALL_WITH(GUARDS(&backwards, sizeof(backwards))));
	refuse_start("a guard that reaches into the kernel", EINVAL,
		     ALL_WITH(GUARDS(&kernel, sizeof(kernel))));
	refuse_start("a guard with reserved bits", EINVAL,
		     ALL_WITH(GUARDS(&reserved, sizeof(reserved))));
	refuse_start("half a guard", EINVAL, ALL_WITH(GUARDS(many, 12)));
	refuse_start("one guard too many", ERANGE,
		     ALL_WITH(GUARDS(many, sizeof(many))));
}

static void check_bad_settings(void)
{
	const struct attribute wide = { MEMSAMP_A_RATIO, 5, "wide" };
	const struct attribute unknown = { MEMSAMP_A_MAX + 1, 1, NULL };

	refuse_start("ratio 0", ERANGE, ALL_WITH(A(RATIO, 0)));
	refuse_start("an unknown event", ERANGE, ALL_WITH(A(EVENT, 32)));
	refuse_start("too large a budget", ERANGE,
		     ALL_WITH(A(BUDGET, MEMSAMP_BUDGET_MAX + 1)));
	refuse_start("too large a ring", ERANGE,
		     ALL_WITH(A(RING_SIZE, 1U << 31)));
	refuse_start("a number of five bytes", EINVAL, ALL_WITH(wide));
	refuse_start("an unknown attribute", EINVAL, ALL_WITH(unknown));
	refuse_start("a reply's attribute", EINVAL, ALL_WITH(A(UID, 0)));
	if (usable_source(-1) != source) {
		skip("sizes that a source refuses", "none is usable here");
		return;
	}
	refuse_start("a ring of an odd size", EINVAL,
		     ALL_WITH(A(RING_SIZE, 3 << 16)));
	refuse_start("a ring under a page", EINVAL,
		     ALL_WITH(A(RING_SIZE, getpagesize() / 2)));
	refuse_start("a watermark beyond the ring", EINVAL,
		     ALL_WITH(A(RING_SIZE, 1 << 16), A(WATERMARK, 1 << 17)));
	refuse_start("an endless window", EINVAL,
		     ALL_WITH(A(WINDOW, UINT32_MAX)));
}

/* A start that would succeed, were it whole. */
static struct nl_msg *whole_start(const struct link *link)
{
	struct nl_msg *msg = new_request(link, MEMSAMP_CMD_START, 0);

	put_attribute(msg, &A(SOURCE, source));
	put_attribute(msg, &A(PID, 1));
	put_attribute(msg, &A(FD, device));
	return msg;
}

static void check_malformed(const struct link *link)
{
	static const uint16_t lengths[] = { 0, 3, 5, 200, UINT16_MAX };
	unsigned int accepted = 0;

	for (int cut = 1; cut <= (int)GENL_HDRLEN + 3 * 8; cut++) {
		struct nl_msg *msg = whole_start(link);

		nlmsg_hdr(msg)->nlmsg_len -= cut;
		accepted += !exchange(link, msg);
	}
	check_eq(0, accepted, "a request cut at any byte is refused");

	accepted = 0;
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct nl_msg *msg = whole_start(link);

		nlmsg_attrdata(nlmsg_hdr(msg), GENL_HDRLEN)->nla_len =
			lengths[i];
		accepted += !exchange(link, msg);
	}
	check_eq(0, accepted, "so is an attribute with a false length");
}

static unsigned int draw(unsigned int limit)
{
	static unsigned short seed[3] = { 1, 2, 3 };

	return nrand48(seed) % limit;
}

static void put_random(struct nl_msg *msg)
{
	struct attribute attribute = { .type = draw(MEMSAMP_A_MAX + 3) };
	unsigned char noise[96];

	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = draw(2) ? 0 : draw(256);
	attribute.value = (1ULL << draw(33)) - draw(2);
	if (!draw(5) || attribute.type == MEMSAMP_A_GUARDS) {
		attribute.data = noise;
		attribute.value = draw(2) ? draw(sizeof(noise)) : 24 * draw(4);
	}
	put_attribute(msg, &attribute);
}

/* Half start out valid, so as to get past the first checks. */
static void check_random(const struct link *link)
{
	unsigned int refused = 0, strange = 0;

	write_file("/sys/module/memsamp/parameters/ring_limit_mb", "16");
	for (int i = 0; i < RANDOM_REQUESTS; i++) {
		int command = draw(MEMSAMP_CMD_SET + 2);
		struct nl_msg *msg = i % 2 ? whole_start(link) :
					     new_request(link, command, 0);
		int err;

		if (i % 2 == 0 && draw(2))
			put_attribute(msg, draw(2) ? &A(FD, device) :
						     &A(ID, draw(16)));
		for (int nr = draw(4) + i % 2; nr; nr--)
			put_random(msg);
		err = exchange(link, msg);
		refused += err < 0;
		strange += err > 0 || err < -EHWPOISON;
		/* A descriptor takes one session, and ending it is slow. */
		if (i % 500 == 499) {
			close(device);
			device = open(MEMSAMP_DEVICE, O_RDWR);
		}
	}
	note("%u of %d were refused", refused, RANDOM_REQUESTS);
	check(refused > RANDOM_REQUESTS / 2 && !strange,
	      "random requests each get a proper answer");
	check_eq(0, list_sessions(), "and leave no session behind");
}

int main(void)
{
	struct link link;

	check_capabilities();
	require(!request(MEMSAMP_CMD_CAPABILITIES, NULL));
	source = answer.sources[0].id;
	if (usable_source(-1) >= 0)
		source = usable_source(-1);
	device = open(MEMSAMP_DEVICE, O_RDWR);
	require(device >= 0);

	check_bad_commands();
	check_bad_targets();
	check_bad_guards();
	check_bad_settings();
	link_open(&link);
	check_malformed(&link);
	check_random(&link);
	return tap_end();
}
