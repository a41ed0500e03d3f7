// SPDX-License-Identifier: GPL-2.0
/*
 * count-ptwrites TRACE
 *
 * TRACE is a full one, of files instrumented with --nop. Beside each lies its
 * twin FILE.pt, which has the same layout and real ptwrites. Prints the loads
 * that are not constant, those of them that follow a ptwrite, and the ptwrites
 * executed. It reads the code, and not the table that it is there to judge.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include <memsamp/trace.h>

#define SITES_MAX (1 << 22)
#define LENGTH 5

static uint64_t executions[SITES_MAX];

static bool is_ptwrite(int fd, uint64_t offset)
{
	uint8_t code[LENGTH];

	return pread(fd, code, LENGTH, offset) == LENGTH && code[0] == 0xf3 &&
	       (code[1] & 0xfe) == 0x48 && code[2] == 0x0f && code[3] == 0xae &&
	       (code[4] & 0xf8) == 0xe0;
}

static unsigned int ptwrites_before(const struct mst_module *module,
				    uint64_t offset)
{
	unsigned int count = 0;
	char twin[PATH_MAX];
	int fd;

	snprintf(twin, sizeof(twin), "%s.pt", module ? module->path : "");
	fd = open(twin, O_RDONLY);
	if (fd < 0)
		return 0;
	while (is_ptwrite(fd, offset -= LENGTH))
		count++;
	close(fd);
	return count;
}

int main(int argc, char **argv)
{
	uint64_t varying = 0, covered = 0, packets = 0;
	const struct mst_record *record;
	struct mst_reader *reader;

	if (argc != 2 || mst_open(argv[1], &reader))
		errx(2, "usage: count-ptwrites TRACE");
	while (mst_next(reader, &record) > 0)
		for (uint32_t i = 0; record->type == MST_RECORD_WINDOW &&
				     i < record->window->count;
		     i++) {
			if (record->window->site[i] >= SITES_MAX)
				errx(1, "too many sites");
			executions[record->window->site[i]]++;
		}
	for (uint32_t id = 0; id < SITES_MAX; id++) {
		const struct mst_site *site = mst_get_site(reader, id);
		unsigned int ptwrites;

		if (!executions[id] || site->kind != MST_LOAD)
			continue;
		ptwrites = ptwrites_before(mst_get_module(reader, site->module),
					   site->offset);
		packets += executions[id] * ptwrites;
		if (site->static_class == MST_CLASS_CONSTANT)
			continue;
		varying += executions[id];
		covered += ptwrites ? executions[id] : 0;
	}
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", varying, covered,
	       packets);
	return 0;
}
