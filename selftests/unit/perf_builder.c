// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "foreign/open.h"
#include "perf_builder.h"

#define SAMPLE_ID_ALL 18 /* its bit among the flags */

struct built built;
struct read_back back;
static uint64_t nr_events;

void put_bytes(const void *bytes, size_t size)
{
	if (size > sizeof(built.bytes) - built.size)
		ck_abort_msg("the file is too long");
	memcpy(built.bytes + built.size, bytes, size);
	built.size += size;
}

static void put_u16(uint16_t value)
{
	value = built.swapped ? __builtin_bswap16(value) : value;
	put_bytes(&value, sizeof(value));
}

void put_u32(uint32_t value)
{
	value = built.swapped ? __builtin_bswap32(value) : value;
	put_bytes(&value, sizeof(value));
}

void put_u64(uint64_t value)
{
	value = built.swapped ? __builtin_bswap64(value) : value;
	put_bytes(&value, sizeof(value));
}

void put_padded(const char *text)
{
	put_bytes(text, strlen(text));
	put_bytes(&(uint64_t){ 0 }, 8 - strlen(text) % 8);
}

static void put_string(const char *text)
{
	put_u32(strlen(text) / 8 * 8 + 8);
	put_padded(text);
}

void begin_record(uint32_t type, uint16_t misc)
{
	built.record = built.size;
	put_u32(type);
	put_u16(misc);
	put_u16(0);
}

void end_record(void)
{
	size_t end = built.size;

	built.size = built.record + offsetof(struct perf_event_header, size);
	put_u16(end - built.record);
	built.size = end;
}

static void put_task(void)
{
	put_u32(built.pid);
	put_u32(built.tid);
}

static void put_cpu(void)
{
	put_u32(built.cpu);
	put_u32(0);
}

void end_with_trailer(void)
{
	put_task();
	put_u64(built.time);
	put_cpu();
	put_u64(built.id);
	end_record();
}

void build_head(const char *cpu_id)
{
	built.size = nr_events = 0;
	built.pid = built.tid = 100;
	built.time = built.id = 1;
	put_u64(0x32454c4946524550);
	put_u64(16);
	begin_record(80, 0);
	put_u64(9);
	put_string(cpu_id);
	end_record();
}

void build_event(uint32_t type, uint64_t config, uint64_t more)
{
	begin_record(64, 0);
	put_u32(type);
	put_u32(PERF_ATTR_SIZE_VER0);
	put_u64(config);
	put_u64(BUILT_PERIOD);
	put_u64(BUILT_FIELDS | more);
	put_u64(PERF_FORMAT_ID | 1 << 4); /* and the number lost */
	put_u64(UINT64_C(1)
		<< (built.swapped ? 63 - SAMPLE_ID_ALL : SAMPLE_ID_ALL));
	put_u64(0);
	put_u64(0);
	put_u64(++nr_events);
	end_record();
}

void build_pmu(uint32_t type, const char *name)
{
	begin_record(80, 0);
	put_u64(16);
	put_u32(1);
	put_u32(type);
	put_string(name);
	end_record();
}

void build_round(void)
{
	begin_record(68, 0);
	end_record();
}

void build_exec(void)
{
	begin_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
	put_task();
	put_padded("program");
	end_with_trailer();
}

void build_mmap(uint64_t start, uint64_t size, uint64_t offset,
		const char *path)
{
	begin_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);
	put_task();
	put_u64(start);
	put_u64(size);
	put_u64(offset);
	for (int i = 0; i < 3; i++)
		put_u64(0);
	put_u32(PROT_READ | PROT_EXEC);
	put_u32(MAP_PRIVATE);
	put_padded(path);
	end_with_trailer();
}

void begin_sample(uint64_t addr)
{
	begin_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	put_u64(built.id);
	put_u64(BUILT_IP);
	put_task();
	put_u64(built.time);
	put_u64(addr);
	put_cpu();
	put_u64(BUILT_PERIOD);
}

static void keep_window(struct mst_reader *reader,
			const struct mst_window *window)
{
	for (uint32_t i = 0; i < window->count; i++) {
		const struct mst_site *site =
			mst_get_site(reader, window->site[i]);
		const struct mst_module *module =
			mst_get_module(reader, site->module);
		struct access_back access = {
			.window = *window,
			.site = *site,
			.addr = window->addr[i],
			.latency = window->latency ? window->latency[i] : 0,
			.level = window->level ? window->level[i] : 0,
			.outcome = window->outcome ? window->outcome[i] : 0,
			.follows_gap = !i && !window->continues,
		};

		snprintf(access.module, sizeof(access.module), "%s",
			 module ? module->path : "");
		if (back.count++ < READ_BACK_MAX)
			back.at[back.count - 1] = access;
	}
}

static void keep_record(struct mst_reader *reader,
			const struct mst_record *record)
{
	if (record->type == MST_RECORD_WINDOW) {
		keep_window(reader, record->window);
	} else if (record->event->type == MST_EVENT_LOSS) {
		back.lost.records += record->event->loss.records;
		back.lost.windows += record->event->loss.windows;
	}
}

static void write_file(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "w");

	if (!file || fwrite(bytes, 1, size, file) != size || fclose(file))
		ck_abort_msg("cannot write %s", path);
}

void read_back(const char *binanlys)
{
	char folder[] = "/tmp/memsamp-test.XXXXXX", data[64], table[64];
	const struct mst_record *record;
	struct mst_reader *reader;

	ck_assert_ptr_nonnull(mkdtemp(folder));
	snprintf(data, sizeof(data), "%s/perf.data", folder);
	snprintf(table, sizeof(table), "%s/perf.binanlys", folder);
	write_file(data, built.bytes, built.size);
	if (binanlys)
		write_file(table, binanlys, strlen(binanlys));

	memset(&back, 0, sizeof(back));
	back.result = foreign_open(
		data, &(struct foreign_options){ .binary = built.binary },
		&reader);
	if (!back.result)
		while ((back.result = mst_next(reader, &record)) > 0)
			keep_record(reader, record);
	back.complete = !back.result && mst_is_complete(reader);
	if (mst_message(reader))
		snprintf(back.message, sizeof(back.message), "%s",
			 mst_message(reader));
	mst_close(reader);
	unlink(table);
	unlink(data);
	rmdir(folder);
}

void damage_each_byte(const char *binanlys)
{
	uint64_t seed = 1;

	for (size_t at = 8; at < built.size; at++) {
		uint8_t was = built.bytes[at];

		built.bytes[at] = at % 2 ? 0xff : next_random(&seed);
		read_back(binanlys);
		ck_assert(back.complete ? back.count : *back.message != 0);
		built.bytes[at] = was;
	}
}
