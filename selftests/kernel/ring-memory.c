// SPDX-License-Identifier: GPL-2.0
/*
 * How rings may be mapped, how long they live, and who pays for them.
 *
 * boot: x86-6.1 x86-6.12
 * boot: ppc64le --model
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define MIB (1 << 20)
#define RING_LIMIT "/sys/module/memsamp/parameters/ring_limit_mb"
#define GROUP "/sys/fs/cgroup/ring-memory"
#define WRITABLE (PROT_READ | PROT_WRITE)

static const off_t control = MEMSAMP_MMAP_OFFSET(0, MEMSAMP_AREA_CONTROL);
static const off_t data = MEMSAMP_MMAP_OFFSET(0, MEMSAMP_AREA_DATA);
static int source;

static int start(struct session *session, size_t ring_size)
{
	return session_start(session, source,
			     WITH(A(PID, 1), A(RING_SIZE, ring_size)));
}

static int map_error(int fd, size_t size, int protection, int flags, off_t at)
{
	void *mapping = mmap(NULL, size, protection, flags, fd, at);

	if (mapping == MAP_FAILED)
		return errno;
	munmap(mapping, size);
	return 0;
}

static void check_bare_device(void)
{
	struct session bare = { .fd = open(MEMSAMP_DEVICE, O_RDWR) };

	require(bare.fd >= 0);
	check_eq(EINVAL,
		 map_error(bare.fd, getpagesize(), PROT_READ, MAP_SHARED, 0),
		 "a device without a session has nothing to map");
	check_eq(POLLERR, session_poll(&bare, 0), "or to wait for");
	check_eq(-EWOULDBLOCK, unload_module(),
		 "the module stays while its device is open");
	close(bare.fd);
}

static void check_mappings(const struct session *session)
{
	const size_t page = getpagesize(), ring = session->ring_size;
	const struct {
		const char *name;
		int error;
		size_t size;
		int protection, flags;
		off_t at;
	} cases[] = {
		{ "two control pages", EINVAL, 2 * page, WRITABLE, MAP_SHARED,
		  control },
		{ "half a ring", EINVAL, ring / 2, PROT_READ, MAP_SHARED,
		  data },
		{ "a ring and a page", EINVAL, ring + page, PROT_READ,
		  MAP_SHARED, data },
		{ "a ring from its second page", EINVAL, ring, PROT_READ,
		  MAP_SHARED, data + page },
		{ "an unknown area", EINVAL, ring, PROT_READ, MAP_SHARED,
		  MEMSAMP_MMAP_OFFSET(0, 3) },
		{ "a missing CPU", EINVAL, page, PROT_READ, MAP_SHARED,
		  MEMSAMP_MMAP_OFFSET(MAX_CPUS, 0) },
		{ "CPU 2^32", EINVAL, page, PROT_READ, MAP_SHARED,
		  MEMSAMP_MMAP_OFFSET(1ULL << 32, 0) },
		{ "a private copy", EINVAL, ring, PROT_READ, MAP_PRIVATE,
		  data },
		{ "records for writing", EPERM, ring, WRITABLE, MAP_SHARED,
		  data },
		{ "records as code", EPERM, ring, PROT_READ | PROT_EXEC,
		  MAP_SHARED, data },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_eq(cases[i].error,
			 map_error(session->fd, cases[i].size,
				   cases[i].protection, cases[i].flags,
				   cases[i].at),
			 "mapping %s is refused", cases[i].name);
}

static void check_mapped(const struct session *session)
{
	char *records = (char *)session->data[0];
	size_t size = session->ring_size;
	char seen = 0;

	require(records);
	check(session->data[1] && !session->data[2],
	      "each CPU has a ring, in pages of %d KiB", getpagesize() >> 10);
	for (size_t i = 0; i < size; i++)
		seen |= records[i];
	check(!seen, "a new ring holds nothing of its pages' past");
	check(mprotect(records, size, WRITABLE) && errno == EACCES,
	      "records cannot be made writable later");
	check(mremap(records, size, 2 * size, MREMAP_MAYMOVE) == MAP_FAILED,
	      "nor can their mapping grow");
}

static void check_lifetime(struct session *session)
{
	check_eq(-EBUSY,
		 request(MEMSAMP_CMD_START, WITH(A(FD, session->fd),
						 A(SOURCE, source), A(PID, 1))),
		 "a descriptor takes only one session");
	close(session->fd);
	session->fd = -1;
	check_eq(1, list_sessions(), "a mapping keeps its session");
	check_eq(-EWOULDBLOCK, unload_module(), "and the module");
	session_close(session);
	check_eq(0, list_sessions(), "the session ends with the last of them");
}

static void check_limit(void)
{
	struct session first, second;

	write_file(RING_LIMIT, "3");
	check_eq(-ENOMEM, start(&first, 2 * MIB),
		 "rings beyond the limit are refused");
	require(!start(&first, MIB));
	session_stop(&first);
	check_eq(-ENOMEM, start(&second, MIB),
		 "a user's sessions count together, stopped ones too");
	session_close(&first);
	if (check_eq(0, start(&second, MIB), "closing one makes room"))
		session_close(&second);
	write_file(RING_LIMIT, "1024");
}

static long long charged(void)
{
	return read_number(GROUP "/memory.current", "");
}

/* A cgroup's figure is exact to a batch of 64 pages for each CPU. */
static void charge_rings(void)
{
	const long long ring = 1024LL * getpagesize();
	struct session session;

	write_file(GROUP "/cgroup.procs", "0");
	require(charged() < ring / 2 && !start(&session, ring));
	check(charged() >= 2 * ring, "rings are charged to the cgroup");
	session_close(&session);
	check(eventually(charged() < ring / 2), "until they are closed");

	write_file(GROUP "/memory.max", "24M");
	check_eq(-ENOMEM, start(&session, 16 * MIB),
		 "its limit refuses them, and kills nobody");
}

int main(void)
{
	struct session session;

	check_bare_device();
	source = usable_source(-1);
	if (source < 0)
		skip_all("no source is usable here");

	require(!start(&session, 16 * getpagesize()));
	check_mappings(&session);
	check_mapped(&session);
	check_lifetime(&session);
	check_limit();

	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	require(!mkdir(GROUP, 0755));
	in_child(charge_rings);
	require(!rmdir(GROUP));
	return tap_end();
}
