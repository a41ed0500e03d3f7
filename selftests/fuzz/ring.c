// SPDX-License-Identifier: GPL-2.0
/*
 * Records in the rings of the module and of perf, from the ring to the trace.
 * The parts of an input are the ring, the AUX area, and the target's program.
 * The linker puts the __wrap_ functions in place of those that ask the kernel.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "decode/x86_ptwrite_table.h"
#include "fuzz.h"
#include "record/module/driver.h"
#include "record/perf/points.h"
#include "record/perf/ring.h"
#include "trace/bytes.h"
#include "util/alloc.h"

#define AREA_SIZE 16384
#define PROGRAM_BASE 0x400000
#define PROGRAM_SIZE 0x100000

static const struct module_driver *driver;
static struct place program;

bool __wrap_module_probe(const struct module_driver *asking,
			 struct source_reason *why);
bool __wrap_module_honours(const struct module_driver *asking,
			   const struct source_request *request,
			   struct source_reason *why);
struct place __wrap_sideband_locate(struct sideband *sideband, uint32_t pid,
				    uint64_t ip);
uint64_t __wrap_sideband_code_changes(const struct sideband *sideband);
uint32_t __wrap_rank_of_process(pid_t pid);

bool __wrap_module_probe(const struct module_driver *asking,
			 struct source_reason *why)
{
	(void)why;
	driver = asking;
	return false;
}

bool __wrap_module_honours(const struct module_driver *asking,
			   const struct source_request *request,
			   struct source_reason *why)
{
	(void)request;
	return __wrap_module_probe(asking, why);
}

struct place __wrap_sideband_locate(struct sideband *sideband, uint32_t pid,
				    uint64_t ip)
{
	struct place place = { pid, MST_NO_ID, .fd = -1,
			       .is_wanted = !(ip >> 63) };

	(void)sideband;
	if (ip - PROGRAM_BASE < PROGRAM_SIZE && program.module != MST_NO_ID) {
		place.module = program.module;
		place.offset = ip - PROGRAM_BASE;
		place.fd = program.fd;
	}
	return place;
}

uint64_t __wrap_sideband_code_changes(const struct sideband *sideband)
{
	(void)sideband;
	return 1;
}

uint32_t __wrap_rank_of_process(pid_t pid)
{
	(void)pid;
	return MST_NO_ID;
}

static void put_at(int fd, uint64_t offset, const void *bytes, size_t size)
{
	if (pwrite(fd, bytes, size, (off_t)offset) != (ssize_t)size)
		finding("cannot fill the ring");
}

/* Returns the head. */
static uint64_t fill_area(int device, enum memsamp_area_id id,
			  struct input_bytes content)
{
	size_t size = MIN(content.size, AREA_SIZE);

	put_at(device, MEMSAMP_MMAP_OFFSET(0, id) + AREA_SIZE - 1, "", 1);
	put_at(device, MEMSAMP_MMAP_OFFSET(0, id), content.data, size);
	return size;
}

static void decode(void *decoder, const struct module_record *record)
{
	/* In a copy of its own, ASan sees a read past the record's end. */
	struct memsamp_record *head = memcpy(xcalloc(record->head->size, 1),
					     record->head, record->head->size);
	struct module_record copy = *record;

	copy.head = head;
	copy.data = head + 1;
	driver->decode(decoder, &copy);
	free(head);
}

static bool read_module_ring(int device, const struct module_feed *feed,
			     struct input_bytes data, struct input_bytes aux)
{
	const struct module_session session = {
		.settings = { .ring_size = AREA_SIZE, .aux_size = AREA_SIZE },
		.cpus = (uint32_t[]){ 0 },
		.nr_cpus = 1,
	};
	const struct memsamp_control control = {
		.data.head = fill_area(device, MEMSAMP_AREA_DATA, data),
		.aux.head = fill_area(device, MEMSAMP_AREA_AUX, aux),
	};
	struct source_reason why;
	struct rings *rings;
	void *decoder;
	bool is_sound;

	put_at(device, MEMSAMP_MMAP_OFFSET(0, MEMSAMP_AREA_CONTROL), &control,
	       sizeof(control));
	rings = rings_map(device, &session, &why);
	if (!rings)
		finding("%s", why.text);
	decoder = driver->open(feed);
	is_sound = rings_read(rings, UINT64_MAX, decode, decoder);
	driver->close(decoder);
	rings_unmap(rings);
	return is_sound;
}

static bool take_perf_record(struct points *points,
			     const struct perf_event_header *header)
{
	const struct perf_event_attr attr = {
		.sample_type =
			PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
			PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
			PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			(points->recipe->is_ibs ?
				 PERF_SAMPLE_RAW :
				 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC),
		.sample_id_all = 1,
	};
	void *copy = memcpy(xcalloc(header->size, 1), header, header->size);
	struct perf_record record;
	struct perf_point point;
	bool is_sound =
		perf_record_parse(copy, header->size, &attr, false, &record);

	if (is_sound && record.type == PERF_RECORD_SAMPLE &&
	    points_select(points, &record, 0, &point)) {
		struct place place =
			sideband_locate(NULL, record.pid, record.sample.ip);

		points_add(points, &record, &point, &place);
	}
	free(copy);
	return is_sound;
}

/* The records start near the end, so that one wraps around it. */
static bool read_perf_ring(int device, const struct module_feed *feed,
			   struct input_bytes data, bool is_ibs)
{
	const struct recipe recipe = { "a model", .period = 100,
				       .is_ibs = is_ibs };
	size_t size = MIN(data.size, AREA_SIZE) & -8, first = MIN(size, 96);
	size_t page = getpagesize();
	const struct perf_event_header *header;
	struct perf_ring ring;
	struct points points;
	bool is_sound = true;

	put_at(device, page + AREA_SIZE - 1, "", 1);
	put_at(device, page + AREA_SIZE - first, data.data, first);
	put_at(device, page, data.data + first, size - first);
	if (!perf_ring_map(&ring, device, AREA_SIZE))
		finding("cannot map the ring");
	ring.tail = AREA_SIZE - first;
	ring.control->data_head = ring.tail + size;
	perf_ring_refresh(&ring);
	points_init(&points, feed->request, &recipe, feed->sink);
	for (; (header = perf_ring_peek(&ring)); perf_ring_pop(&ring))
		is_sound &= take_perf_record(&points, header);
	is_sound &= !perf_ring_has_dropped(&ring);
	points_finish(&points);
	perf_ring_unmap(&ring);
	return is_sound;
}

/* Or no change to an instrumented program's table would get past its sum. */
static void mend_table(uint8_t *bytes, size_t size)
{
	static const char mark[] = "PTW\0" PTWRITE_NOTE_OWNER;
	uint8_t *type = memmem(bytes, size, mark, sizeof(mark)), *table;
	uint32_t length;

	if (!type || type - bytes < (ptrdiff_t)sizeof(length))
		return;
	table = type + sizeof(mark);
	length = load_le32(type - sizeof(length));
	if (length >= sizeof(struct ptwrite_header) &&
	    length <= bytes + size - table)
		store_le32(table + offsetof(struct ptwrite_header, checksum),
			   ptwrite_checksum(table, length));
}

static void open_program(struct sink *sink, struct input_bytes content)
{
	uint8_t *bytes;

	program = (struct place){ .module = MST_NO_ID, .fd = -1 };
	if (!content.size)
		return;
	bytes = (uint8_t *)text_of(content);
	mend_table(bytes, content.size);
	put_file("program", (struct input_bytes){ bytes, content.size });
	free(bytes);
	program.fd = open("program", O_RDONLY | O_CLOEXEC);
	program.module =
		sink_add_module(sink, symbol_open(dup(program.fd), "program"));
}

bool fuzz_ring(const struct target *target, struct input_bytes input,
	       uint8_t choice)
{
	static const struct source *const sources[] = {
		&step_source, &pt_source, &pebs_source, &power8_source
	};
	static const enum record_event events[] = {
		EVENT_ACCESSES, EVENT_ACCESSES, EVENT_LATENCY, EVENT_LLC_MISS
	};
	const struct source_request request = {
		.loads = !(choice & 0x80),
		.stores = true,
		.window = choice & 0x40 ? 4 : 0,
		.event = events[choice >> 4 & 3],
	};
	struct input_bytes data = take_part(&input), aux = take_part(&input);
	struct module_feed feed = { .request = &request };
	int device = memfd_create("ring", MFD_CLOEXEC);
	size_t kind = choice % 8;
	struct source_reason why;
	struct figures figures;
	bool is_sound;

	(void)target;
	if (sink_open(STDOUT_FILENO, &(struct mst_info){ 0 }, &feed.sink))
		finding("cannot open the sink");
	open_program(feed.sink, take_part(&input));
	if (kind < ARRAY_SIZE(sources)) {
		/* Either call shows us its driver. */
		driver = NULL;
		sources[kind]->probe(&why);
		if (!driver)
			sources[kind]->honours(
				&(struct source_request){ .loads = true },
				&why);
		is_sound = read_module_ring(device, &feed, data, aux);
	} else {
		is_sound = read_perf_ring(device, &feed, data, kind & 1);
	}
	sink_close(feed.sink, &figures);
	if (figures.write_error)
		finding("the recording ends with: %s",
			strerror(figures.write_error));
	if (program.fd >= 0)
		close(program.fd);
	close(device);
	return is_sound;
}
