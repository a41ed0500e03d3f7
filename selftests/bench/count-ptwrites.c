// SPDX-License-Identifier: GPL-2.0
/*
 * count-ptwrites TRACE
 *
 * TRACE is a full one, of files instrumented with --nop. Beside each lies its
 * twin FILE.pt, which has the same layout and real ptwrites. Prints, for these
 * files: the loads that are not constant; those of them that follow a ptwrite;
 * those that are elements of a repeated string; and the ptwrites executed.
 * It reads the code, and not the table that it is there to judge.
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
static uint64_t varying, covered, repeated, packets;

static bool is_ptwrite(int fd, uint64_t offset)
{
	uint8_t code[LENGTH];

	return pread(fd, code, LENGTH, offset) == LENGTH && code[0] == 0xf3 &&
	       (code[1] & 0xfe) == 0x48 && code[2] == 0x0f && code[3] == 0xae &&
	       (code[4] & 0xf8) == 0xe0;
}

static bool is_repeated(int fd, uint64_t offset)
{
	uint8_t code[3] = { 0 }, opcode;

	if (pread(fd, code, sizeof(code), offset) < 0)
		err(1, "read a twin");
	opcode = code[(code[1] & 0xf0) == 0x40 ? 2 : 1];
	return (code[0] & 0xfe) == 0xf2 && (opcode & 0xf0) == 0xa0;
}

static void count_site(const char *path, const struct mst_site *site,
		       uint64_t times)
{
	uint64_t ptwrites = 0;
	char twin[PATH_MAX];
	int fd;

	snprintf(twin, sizeof(twin), "%s.pt", path);
	fd = open(twin, O_RDONLY);
	if (fd < 0)
		return;
	while (is_ptwrite(fd, site->offset - (ptwrites + 1) * LENGTH))
		ptwrites++;
	packets += times * ptwrites;
	if (site->static_class != MST_CLASS_CONSTANT) {
		varying += times;
		covered += ptwrites ? times : 0;
		repeated += is_repeated(fd, site->offset) ? times : 0;
	}
	close(fd);
}

int main(int argc, char **argv)
{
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

		if (executions[id] && site->kind == MST_LOAD &&
		    site->module != MST_NO_ID)
			count_site(mst_get_module(reader, site->module)->path,
				   site, executions[id]);
	}
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", varying,
	       covered, repeated, packets);
	return 0;
}
