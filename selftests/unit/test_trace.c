// SPDX-License-Identifier: GPL-2.0
/* The trace file: its coding of accesses, and files that are not as written. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "scratch_trace.h"
#include "trace/chunk.h"
#include "util/alloc.h"

#define NR_SITES 300
#define SMALL_WINDOWS 6
#define SMALL_COUNT 40

static const struct mst_info info = { .source = "test" };
static uint32_t site[MST_WINDOW_MAX];
static uint64_t addr[MST_WINDOW_MAX];

static struct scratch begin_with_sites(uint32_t count)
{
	struct scratch scratch = scratch_begin(&info);

	for (uint32_t i = 0; i < count; i++)
		assert_ok(mst_writer_add_site(
			scratch.writer,
			&(struct mst_site){ .module = MST_NO_ID,
					    .ip = i,
					    .function = i % 2 ? "f" : "g" }));
	return scratch;
}

/* Window @number, always the same: loops, and jumps of every length. */
static struct mst_window make_window(uint64_t number, uint32_t count,
				     uint32_t nr_sites)
{
	uint64_t state = number, address = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint64_t dice = next_random(&state);
		uint64_t jump = next_random(&state) >> (dice >> 8) % 64;

		site[i] = (dice % 8 ? i % 5 : dice >> 32) % nr_sites;
		address += dice & 16 ? 8 : dice & 32 ? jump : -jump;
		addr[i] = dice & 64 ? address : site[i] * 4096 + i * 8;
	}
	return (struct mst_window){ .start_ns = number * 100,
				    .end_ns = number * 100 + 50,
				    .count = count,
				    .site = site,
				    .addr = addr };
}

static void check_window(const struct mst_window *got, uint32_t nr_sites)
{
	make_window(got->start_ns / 100, got->count, nr_sites);
	ck_assert(!memcmp(got->site, site, got->count * sizeof(*site)));
	ck_assert(!memcmp(got->addr, addr, got->count * sizeof(*addr)));
}

/* Windows from 0 in chunks of two, with three sites. */
static uint8_t *small_trace(size_t *size)
{
	struct scratch scratch = begin_with_sites(3);
	uint8_t *bytes;

	for (int i = 0; i < SMALL_WINDOWS; i++) {
		struct mst_window window = make_window(i, SMALL_COUNT, 3);

		assert_ok(mst_writer_add_window(scratch.writer, &window));
		if (i % 2)
			assert_ok(mst_writer_flush(scratch.writer));
	}
	bytes = scratch_bytes(&scratch, size);
	scratch_end(&scratch, NULL);
	return bytes;
}

struct outcome {
	int error;
	int windows;
	bool complete;
};

/* With @faithful, whatever is read must be what small_trace() wrote. */
static struct outcome read_bytes(const uint8_t *bytes, size_t size,
				 bool faithful)
{
	struct scratch scratch = scratch_from_bytes(bytes, size);
	struct outcome outcome = { 0 };
	const struct mst_record *record;
	struct mst_reader *reader;

	outcome.error = mst_open_fd(scratch.fd, &reader);
	while (outcome.error >= 0 &&
	       (outcome.error = mst_next(reader, &record)) > 0) {
		if (record->type != MST_RECORD_WINDOW)
			continue;
		for (uint32_t i = 0; i < record->window->count; i++)
			if (!mst_get_site(reader, record->window->site[i]))
				ck_abort_msg("a window has an unknown site");
		if (faithful)
			check_window(record->window, 3);
		outcome.windows++;
	}
	outcome.complete = mst_is_complete(reader);
	ck_assert(outcome.complete == !mst_message(reader));
	scratch_end(&scratch, reader);
	return outcome;
}

START_TEST(accesses_come_back_across_chunks)
{
	struct scratch scratch = begin_with_sites(NR_SITES);
	const struct mst_record *record;
	struct mst_reader *reader;
	uint32_t counts[60];

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct mst_window window;

		counts[i] = i % 2 ? MST_WINDOW_MAX : i * i;
		window = make_window(i, counts[i], NR_SITES);
		assert_ok(mst_writer_add_window(scratch.writer, &window));
	}
	ck_assert_uint_gt(mst_writer_size(scratch.writer), 1 << 20);
	reader = scratch_read(&scratch);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		ck_assert_int_eq(mst_next(reader, &record), 1);
		ck_assert_uint_eq(record->window->count, counts[i]);
		check_window(record->window, NR_SITES);
	}
	assert_ok(mst_next(reader, &record));
	scratch_end(&scratch, reader);
}
END_TEST

START_TEST(many_sites_come_back_across_chunks)
{
	const uint32_t count = 300000;
	struct scratch scratch = begin_with_sites(count);
	struct mst_window window = make_window(0, 9999, count);
	const struct mst_record *record;
	struct mst_reader *reader;

	assert_ok(mst_writer_add_window(scratch.writer, &window));
	reader = scratch_read(&scratch);
	ck_assert_int_eq(mst_next(reader, &record), 1);
	check_window(record->window, count);
	for (uint32_t i = 0; i < count; i += 997) {
		ck_assert_uint_eq(mst_get_site(reader, i)->ip, i);
		ck_assert_str_eq(mst_get_site(reader, i)->function,
				 i % 2 ? "f" : "g");
	}
	scratch_end(&scratch, reader);
}
END_TEST

START_TEST(loops_cost_next_to_nothing)
{
	struct scratch scratch = begin_with_sites(3);
	struct mst_window window = make_window(0, MST_WINDOW_MAX, 3);

	for (uint32_t i = 0; i < window.count; i++) {
		site[i] = i % 3;
		addr[i] = ((uint64_t)site[i] << 40) + i / 3 * (8 << site[i]);
	}
	assert_ok(mst_writer_add_window(scratch.writer, &window));
	assert_ok(mst_writer_flush(scratch.writer));
	ck_assert_uint_lt(mst_writer_size(scratch.writer), window.count / 100);
	scratch_end(&scratch, scratch_read(&scratch));
}
END_TEST

START_TEST(points_are_stored_in_batches)
{
	struct scratch scratch = begin_with_sites(1);
	const int count = 10000;

	for (int i = 0; i < count; i++) {
		struct mst_window point = make_window(i, 1, 1);

		assert_ok(mst_writer_add_window(scratch.writer, &point));
	}
	assert_ok(mst_writer_flush(scratch.writer));
	ck_assert_uint_lt(mst_writer_size(scratch.writer), 8 * count);
	scratch_end(&scratch, scratch_read(&scratch));
}
END_TEST

START_TEST(every_prefix_opens)
{
	size_t size;
	uint8_t *bytes = small_trace(&size);
	int windows = 0;

	ck_assert_int_eq(read_bytes(bytes, 0, true).error, -ENODATA);
	for (size_t length = 1; length <= size; length++) {
		struct outcome outcome = read_bytes(bytes, length, true);

		assert_ok(outcome.error);
		ck_assert(outcome.complete == (length == size));
		ck_assert(outcome.windows == windows ||
			  outcome.windows == windows + 2);
		windows = outcome.windows;
	}
	ck_assert_int_eq(windows, SMALL_WINDOWS);
	free(bytes);
}
END_TEST

START_TEST(a_changed_bit_never_gives_wrong_data)
{
	size_t size, noticed = 0;
	uint8_t *bytes = small_trace(&size);

	for (size_t i = 0; i < size; i++) {
		struct outcome outcome;

		bytes[i] ^= 1 << i % 8;
		outcome = read_bytes(bytes, size, true);
		bytes[i] ^= 1 << i % 8;
		if (!outcome.error)
			ck_assert_int_eq(outcome.windows, SMALL_WINDOWS);
		else
			ck_assert_int_eq(outcome.error, i < FORMAT_MAGIC_SIZE ?
								-ENOEXEC :
								-EBADMSG);
		noticed += outcome.error != 0;
	}
	/* The rest are in the index, which plain reading passes over. */
	ck_assert_uint_gt(noticed, size * 9 / 10);
	free(bytes);
}
END_TEST

typedef void edit_fn(struct buffer sections[NR_SECTIONS], uint64_t *state);

/* Rewrites each chunk of a trace, with right checksums. */
static struct buffer rewrite(const uint8_t *bytes, edit_fn *edit,
			     uint64_t *state)
{
	ZSTD_CCtx *compressor = chunk_compressor_new();
	ZSTD_DCtx *decompressor = ZSTD_createDCtx();
	struct buffer out = { 0 }, raw = { 0 };
	struct chunk_header header;

	buffer_put(&out, bytes, HEADER_SIZE);
	for (bytes += HEADER_SIZE;
	     chunk_header_load(bytes, &header) && header.type != CHUNK_END;
	     bytes += HEADER_SIZE + header.stored_size) {
		struct buffer sections[NR_SECTIONS] = { 0 };
		struct cursor old[NR_SECTIONS];

		assert_ok(chunk_unpack(decompressor, &header,
				       bytes + HEADER_SIZE, &raw, old));
		for (int i = 0; i < NR_SECTIONS; i++)
			buffer_put(&sections[i], old[i].at,
				   cursor_left(&old[i]));
		edit(sections, state);
		assert_ok(chunk_pack(compressor, header.type, sections, &out));
		assert_ok(chunk_pack(compressor, FOURCC('N', 'E', 'W', '!'),
				     sections, &out));
		for (int i = 0; i < NR_SECTIONS; i++)
			buffer_free(&sections[i]);
	}
	buffer_put(&out, bytes, HEADER_SIZE);
	buffer_free(&raw);
	ZSTD_freeCCtx(compressor);
	ZSTD_freeDCtx(decompressor);
	return out;
}

/* Adds a field to each record, and an unknown record and event after it. */
static void add_novelties(struct buffer sections[NR_SECTIONS], uint64_t *state)
{
	static const uint8_t novelties[] = { 99, 2, 1, 2, TAG_EVENT, 7, 99,
					     0,	 0, 0, 0, 0,	     1 };
	struct buffer old = sections[SECTION_RECORDS], new = { 0 };
	struct cursor in = { old.data, old.data + old.size, false };

	while (cursor_left(&in)) {
		uint64_t tag = cursor_varint(&in), size = cursor_varint(&in);
		uint64_t field = next_random(state);

		buffer_put_varint(&new, tag);
		buffer_put_varint(&new, size + sizeof(field));
		buffer_put(&new, cursor_take(&in, size).at, size);
		buffer_put(&new, &field, sizeof(field));
		buffer_put(&new, novelties, sizeof(novelties));
	}
	buffer_free(&old);
	sections[SECTION_RECORDS] = new;
}

START_TEST(what_a_later_version_adds_is_skipped)
{
	uint64_t state = 1;
	size_t size;
	uint8_t *bytes = small_trace(&size);
	struct buffer later = rewrite(bytes, add_novelties, &state);
	struct outcome outcome = read_bytes(later.data, later.size, true);

	assert_ok(outcome.error);
	ck_assert(outcome.complete);
	ck_assert_int_eq(outcome.windows, SMALL_WINDOWS);
	buffer_free(&later);
	free(bytes);
}
END_TEST

static void spoil(struct buffer sections[NR_SECTIONS], uint64_t *state)
{
	struct buffer *section = &sections[next_random(state) % NR_SECTIONS];
	uint64_t dice = next_random(state);

	if (!section->size || dice % 2)
		return;
	if (dice % 16 == 0)
		section->size = (dice >> 16) % section->size;
	else
		section->data[(dice >> 16) % section->size] = dice >> 8;
}

/* The sanitizers watch as wrong sizes, counts and ids get past the checksums. */
START_TEST(contents_are_not_trusted)
{
	size_t size, refused = 0;
	uint8_t *bytes = small_trace(&size);
	uint64_t state = 2;

	for (int round = 0; round < 1000; round++) {
		struct buffer spoilt = rewrite(bytes, spoil, &state);
		int error = read_bytes(spoilt.data, spoilt.size, false).error;

		ck_assert(!error || error == -EBADMSG);
		refused += error != 0;
		buffer_free(&spoilt);
	}
	ck_assert_uint_gt(refused, 200);
	free(bytes);
}
END_TEST

START_TEST(the_index_passes_over_other_times)
{
	size_t size;
	uint8_t *bytes = small_trace(&size);
	struct scratch scratch = scratch_from_bytes(bytes, size);
	struct mst_reader *reader = scratch_read(&scratch);
	const struct mst_record *record;

	assert_ok(mst_select_time(reader, 240, 260));
	for (uint64_t start_ns = 200; start_ns <= 300; start_ns += 100) {
		ck_assert_int_eq(mst_next(reader, &record), 1);
		ck_assert_uint_eq(record->window->start_ns, start_ns);
		check_window(record->window, 3);
	}
	assert_ok(mst_next(reader, &record));
	ck_assert(mst_is_complete(reader));
	scratch_end(&scratch, reader);

	scratch = scratch_from_bytes(bytes, size - 1);
	reader = scratch_read(&scratch);
	ck_assert_int_eq(mst_select_time(reader, 240, 260), -ENOENT);
	scratch_end(&scratch, reader);
	free(bytes);
}
END_TEST

START_TEST(a_refused_record_leaves_no_trace)
{
	struct scratch scratch = begin_with_sites(3);
	struct mst_window window = make_window(0, SMALL_COUNT, 3);
	struct mst_site orphan = { .module = 0, .function = "orphan" };
	uint8_t *bytes;
	size_t size;

	site[SMALL_COUNT - 1] = 3;
	ck_assert_int_eq(mst_writer_add_window(scratch.writer, &window),
			 -EINVAL);
	ck_assert_int_eq(mst_writer_add_site(scratch.writer, &orphan), -EINVAL);
	window = make_window(0, SMALL_COUNT, 3);
	window.weight = -1;
	ck_assert_int_eq(mst_writer_add_window(scratch.writer, &window),
			 -EINVAL);
	window.weight = 1;
	assert_ok(mst_writer_add_window(scratch.writer, &window));
	bytes = scratch_bytes(&scratch, &size);
	ck_assert_int_eq(read_bytes(bytes, size, true).windows, 1);
	scratch_end(&scratch, NULL);
	free(bytes);
}
END_TEST

START_TEST(a_full_disk_is_final)
{
	struct scratch scratch = begin_with_sites(3);
	struct mst_window window = make_window(0, SMALL_COUNT, 3);
	int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
	struct mst_writer *writer;

	ck_assert_int_eq(mst_writer_open(full, &info, &writer), -ENOSPC);
	ck_assert_int_eq(dup2(full, scratch.fd), scratch.fd);
	writer = scratch.writer;
	assert_ok(mst_writer_add_window(writer, &window));
	ck_assert_int_eq(mst_writer_flush(writer), -ENOSPC);
	ck_assert_int_eq(mst_writer_add_window(writer, &window), -ENOSPC);
	ck_assert_int_eq(mst_writer_close(writer), -ENOSPC);
	scratch_end(&scratch, NULL);
	close(full);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("file");

	tcase_add_test(tests, accesses_come_back_across_chunks);
	tcase_add_test(tests, many_sites_come_back_across_chunks);
	tcase_add_test(tests, loops_cost_next_to_nothing);
	tcase_add_test(tests, points_are_stored_in_batches);
	tcase_add_test(tests, every_prefix_opens);
	tcase_add_test(tests, a_changed_bit_never_gives_wrong_data);
	tcase_add_test(tests, what_a_later_version_adds_is_skipped);
	tcase_add_test(tests, contents_are_not_trusted);
	tcase_add_test(tests, the_index_passes_over_other_times);
	tcase_add_test(tests, a_refused_record_leaves_no_trace);
	tcase_add_test(tests, a_full_disk_is_final);
	return run_tests("trace", tests);
}
