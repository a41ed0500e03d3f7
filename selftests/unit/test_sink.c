// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <memsamp/trace.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/sink.h"
#include "scratch_trace.h"
#include "util/map.h"

#define THREADS 4
#define WINDOWS 200
#define LENGTH 5000
#define SITES 300
#define PATIENCE_MS 30000

static struct sink *sink;
static int news;

static void start_sink(int fd)
{
	news = eventfd(0, 0);
	ck_assert_int_eq(
		sink_open(fd, &(struct mst_info){ .source = "test" }, &sink),
		0);
	ck_assert_int_eq(sink_start(sink, news), 0);
}

static struct mst_reader *read_back(int fd)
{
	struct mst_reader *reader;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	ck_assert_int_eq(mst_open(path, &reader), 0);
	return reader;
}

static uint32_t site_at(uint64_t ip)
{
	return sink_add_site(sink, &(struct sink_site){ .module = MST_NO_ID,
							.ip = ip,
							.size = 8 });
}

/* Each address tells its own site, and is too random to compress. */
static uint64_t address_of(uint32_t tid, uint64_t index)
{
	return mix64((uint64_t)tid << 32 | index) >> 16;
}

static void add_windows(uint32_t tid, uint32_t count)
{
	uint32_t ids[SITES], sites[LENGTH];
	uint64_t addresses[LENGTH];

	for (int i = 0; i < SITES; i++)
		ids[i] = site_at(i);
	for (uint64_t done = 0; done < (uint64_t)count * LENGTH;
	     done += LENGTH) {
		for (int i = 0; i < LENGTH; i++) {
			addresses[i] = address_of(tid, done + i);
			sites[i] = ids[addresses[i] % SITES];
		}
		sink_add_window(sink,
				&(struct mst_window){ .tid = tid,
						      .count = LENGTH,
						      .site = sites,
						      .addr = addresses });
	}
}

static void *produce(void *tid)
{
	add_windows((uintptr_t)tid, WINDOWS);
	return NULL;
}

static bool is_next(struct mst_reader *reader, const struct mst_window *window,
		    uint64_t *done)
{
	for (uint32_t i = 0; i < window->count; i++)
		if (window->addr[i] != address_of(window->tid, (*done)++) ||
		    mst_get_site(reader, window->site[i])->ip !=
			    window->addr[i] % SITES)
			return false;
	return true;
}

START_TEST(threads_lose_nothing_and_keep_their_order)
{
	int fd = memfd_create("trace", 0);
	const struct mst_record *record;
	uint64_t done[THREADS] = { 0 };
	pthread_t threads[THREADS];
	struct mst_reader *reader;
	struct figures figures;

	start_sink(fd);
	site_at(SITES); /* never used, so never written */
	for (uintptr_t i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, produce, (void *)i);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	sink_close(sink, &figures);
	ck_assert_uint_eq(figures.seen, (uint64_t)THREADS * WINDOWS * LENGTH);

	reader = read_back(fd);
	while (mst_next(reader, &record) > 0)
		ck_assert(is_next(reader, record->window,
				  &done[record->window->tid]));
	for (int i = 0; i < THREADS; i++)
		ck_assert_uint_eq(done[i], (uint64_t)WINDOWS * LENGTH);
	ck_assert(mst_is_complete(reader));
	ck_assert_ptr_nonnull(mst_get_site(reader, SITES - 1));
	ck_assert_ptr_null(mst_get_site(reader, SITES));
	mst_close(reader);
}
END_TEST

START_TEST(an_event_reaches_the_file_unasked)
{
	int fd = memfd_create("trace", 0);
	const struct mst_record *record;
	struct mst_reader *reader;
	char path[] = "/lib/one.so";
	struct figures figures;
	off_t head;

	start_sink(fd);
	head = lseek(fd, 0, SEEK_CUR);
	sink_add_event(sink,
		       &(struct mst_event){
			       .type = MST_EVENT_MAPPING,
			       .mapping = { .end = 4096, .path = path } });
	memset(path, 'x', strlen(path));
	do {
		usleep(10000);
		sink_get_figures(sink, &figures);
	} while ((off_t)figures.file_bytes <= head);

	reader = read_back(fd);
	ck_assert_int_eq(mst_next(reader, &record), 1);
	ck_assert_str_eq(record->event->mapping.path, "/lib/one.so");
	mst_close(reader);
	sink_close(sink, &figures);
}
END_TEST

static void *flood(void *unused)
{
	add_windows(0, 5 * WINDOWS);
	return unused;
}

START_TEST(a_write_error_frees_a_waiting_source)
{
	struct figures figures;
	pthread_t thread;
	int ends[2];

	signal(SIGPIPE, SIG_IGN);
	ck_assert_int_eq(pipe(ends), 0);
	start_sink(ends[1]);
	pthread_create(&thread, NULL, flood, NULL);
	while (!sink_is_congested(sink))
		usleep(1000);
	usleep(500000);
	ck_assert_int_eq(pthread_tryjoin_np(thread, NULL), EBUSY);

	close(ends[0]);
	pthread_join(thread, NULL);
	ck_assert_int_eq(
		poll(&(struct pollfd){ news, POLLIN, 0 }, 1, PATIENCE_MS), 1);
	sink_close(sink, &figures);
	ck_assert_int_eq(figures.write_error, EPIPE);
}
END_TEST

START_TEST(figures_and_warnings)
{
	const uint32_t no_such_site = 7;
	const uint64_t address = 0;
	struct figures figures;

	start_sink(open("/dev/null", O_WRONLY));
	sink_add_window(sink, &(struct mst_window){ .count = 1,
						    .site = &no_such_site,
						    .addr = &address });
	for (int i = 0; i < 2; i++)
		sink_add_event(sink,
			       &(struct mst_event){ .type = MST_EVENT_TOTALS,
						    .totals.accesses = 21 });
	for (int i = 0; i < 100; i++)
		sink_warn(sink, "warning %d", i / 2);
	sink_close(sink, &figures);

	ck_assert_uint_eq(figures.seen, 0);
	ck_assert_uint_eq(figures.lost.windows, 1);
	ck_assert_double_eq(figures_accesses(&figures, true), 42);
	ck_assert_uint_eq(figures.nr_warnings, MAX_WARNINGS);
	ck_assert_str_eq(figures.warnings[1], "warning 1");
}
END_TEST

/* A window over SITES sites from @first_ip on, whose addresses are their ips. */
static uint32_t run_code(struct holdings *holdings, uint64_t first_ip)
{
	struct mst_instruction instruction = { .length = 1, .nr_sites = 1 };
	uint32_t sites[SITES], path[SITES], highest = 0;
	uint64_t addresses[SITES];

	for (int i = 0; i < SITES; i++) {
		addresses[i] = first_ip + i;
		sites[i] =
			sink_hold_site(sink, holdings,
				       &(struct sink_site){ .module = MST_NO_ID,
							    .ip = addresses[i],
							    .size = 8 });
		path[i] = sink_hold_code_block(
			sink, holdings,
			&(struct mst_code_block){ .module = MST_NO_ID,
						  .ip = addresses[i],
						  .nr_instructions = 1,
						  .instructions = &instruction,
						  .nr_sites = 1,
						  .sites = &sites[i] });
		highest = sites[i] > highest ? sites[i] : highest;
	}
	sink_add_window(sink, &(struct mst_window){ .count = SITES,
						    .site = sites,
						    .addr = addresses,
						    .path = path,
						    .path_length = SITES });
	return highest;
}

START_TEST(sites_of_ended_spaces_make_room)
{
	enum {
		SPACES = 300,
		SERVER = 1 << 30,
		CHILD = 1 << 29
	};
	int fd = memfd_create("trace", 0);
	struct holdings server = { 0 };
	const struct mst_record *record;
	struct mst_reader *reader;
	struct figures figures;
	uint32_t child_site = MST_NO_ID;

	start_sink(fd);
	run_code(&server, SERVER);
	for (uint64_t i = 0; i < SPACES; i++) {
		struct holdings program = { 0 }, child = { 0 };

		/* Now and then, code that has been forgotten comes back. */
		ck_assert_uint_lt(run_code(&program, i % 100 * SITES),
				  20 * SITES);
		sink_release(sink, &program);
		run_code(&child, CHILD);
		sink_release(sink, &child);
	}
	ck_assert_uint_eq(run_code(&server, SERVER), SITES - 1);
	sink_release(sink, &server);
	sink_close(sink, &figures);
	ck_assert_uint_eq(figures.windows, 2 * SPACES + 2);

	reader = read_back(fd);
	while (mst_next(reader, &record) > 0) {
		const struct mst_window *window = record->window;

		for (uint32_t i = 0; i < window->count; i++)
			if (mst_get_site(reader, window->site[i])->ip !=
				    window->addr[i] ||
			    mst_get_code_block(reader, window->path[i])
					    ->sites[0] != window->site[i])
				ck_abort_msg("a site has another's id");
		if (window->addr[0] != CHILD)
			continue;
		if (child_site == MST_NO_ID)
			child_site = window->site[0];
		ck_assert_uint_eq(window->site[0], child_site);
	}
	mst_close(reader);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("sink");

	tcase_add_test(tests, threads_lose_nothing_and_keep_their_order);
	tcase_add_test(tests, an_event_reaches_the_file_unasked);
	tcase_add_test(tests, a_write_error_frees_a_waiting_source);
	tcase_add_test(tests, figures_and_warnings);
	tcase_add_test(tests, sites_of_ended_spaces_make_room);
	return run_tests("sink", tests);
}
