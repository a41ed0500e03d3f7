// SPDX-License-Identifier: GPL-2.0
/* Address spaces: from made-up records, and from a live child. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decode/spaces.h"
#include "record/perf/sideband.h"
#include "scratch_trace.h"

#define ADDRESSES 200

static struct mapped_file *file_number(struct spaces *spaces, uint64_t inode)
{
	return spaces_file(spaces,
			   &(struct file_identity){ "/a", .inode = inode });
}

START_TEST(mappings_match_a_table_of_addresses)
{
	struct spaces *spaces = spaces_new();
	struct address_space *space = spaces_get(spaces, 1);
	uint64_t inodes[ADDRESSES] = { 0 }, offsets[ADDRESSES] = { 0 };
	uint64_t seed = 1;

	for (uint64_t inode = 1; inode < 500; inode++) {
		uint64_t start = next_random(&seed) % (ADDRESSES - 30);
		uint64_t end = start + next_random(&seed) % 30;

		space_map(space, &(struct mapping){
					 start, end, inode * 1000,
					 .file = file_number(spaces, inode) });
		for (uint64_t at = start; at < end; at++) {
			inodes[at] = inode;
			offsets[at] = inode * 1000 + at - start;
		}
		for (uint64_t at = 0; at < ADDRESSES; at++) {
			const struct mapping *found = space_find(space, at);

			if (found ? found->file->identity.inode != inodes[at] ||
					    mapping_file_offset(found, at) !=
						    offsets[at] :
				    inodes[at])
				ck_abort_msg("wrong at %d", (int)at);
		}
	}
	spaces_free(spaces);
}
END_TEST

START_TEST(mappings_past_the_limits_are_left_out)
{
	struct spaces *spaces = spaces_new();
	struct address_space *space = spaces_get(spaces, 1);
	struct mapping mapping = {
		.file = spaces_file(spaces, &(struct file_identity){ 0 }),
	};

	for (uint64_t i = 0; i < SPACE_MAPPINGS_MAX + 10; i++) {
		if (i == SPACE_MAPPINGS_MAX)
			ck_assert(!spaces_overflowed(spaces));
		mapping.start = (UINT64_C(1) << 40) - 4096 * i;
		mapping.end = mapping.start + 4096;
		space_map(space, &mapping);
	}
	ck_assert(spaces_overflowed(spaces));
	ck_assert_ptr_nonnull(space_find(space, UINT64_C(1) << 40));
	ck_assert_ptr_null(space_find(space, mapping.start));
	for (uint32_t pid = 2; pid < 1000; pid++)
		spaces_fork(spaces, pid, pid, 1);
	ck_assert_uint_eq(mapping.file->nr_mappings, SPACES_MAPPINGS_MAX);
	spaces_free(spaces);
}
END_TEST

START_TEST(a_space_lasts_from_fork_or_exec_to_the_last_exit)
{
	struct spaces *spaces = spaces_new();
	struct mapped_file *file = file_number(spaces, 7);
	struct address_space *parent = spaces_comm(spaces, 1, 1, "sh", true);
	struct address_space *child;

	space_map(parent, &(struct mapping){ 10, 20, .file = file });
	ck_assert_ptr_eq(spaces_fork(spaces, 1, 2, 1), parent);
	child = spaces_fork(spaces, 3, 3, 1);
	ck_assert(child->id == 2 && space_find(child, 15));
	ck_assert_str_eq(child->name, "sh");
	child = spaces_comm(spaces, 3, 3, "ls", true);
	ck_assert(child->id == 3 && child->parent_pid == 1 &&
		  !space_find(child, 15));

	spaces_exit(spaces, 1, 1);
	ck_assert_ptr_eq(spaces_find(spaces, 1), parent);
	spaces_exit(spaces, 1, 2);
	ck_assert_ptr_null(spaces_find(spaces, 1));
	ck_assert_uint_eq(file->nr_mappings, 0);
	ck_assert_ptr_eq(spaces_next(spaces, NULL), child);
	ck_assert_ptr_null(spaces_next(spaces, child));
	spaces_free(spaces);
}
END_TEST

static void __attribute__((noinline)) wait_to_be_killed(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pause();
	_exit(0);
}

static void check_child(struct sideband *sideband, pid_t child)
{
	uint64_t inside = (uintptr_t)wait_to_be_killed;
	uint64_t changes = sideband_code_changes(sideband);
	struct place place = sideband_locate(sideband, child, inside);
	struct address_range *ranges;
	char code[8];

	ck_assert(place.is_wanted);
	ck_assert_int_eq(pread(place.fd, code, sizeof(code), place.offset),
			 sizeof(code));
	ck_assert_mem_eq(code, (void *)inside, sizeof(code));
	ck_assert(!sideband_locate(sideband, child, (uintptr_t)check_child)
			   .is_wanted);
	ck_assert_uint_eq(sideband_function_ranges(sideband, child, &ranges),
			  1);
	ck_assert_uint_eq(ranges->start, inside);
	ck_assert(!sideband_locate(sideband, child, ranges->end).is_wanted);
	free(ranges);

	sideband_drain(sideband);
	ck_assert(!sideband_target_is_gone(sideband));
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	sideband_advance(sideband, sideband_drain(sideband));
	ck_assert(sideband_target_is_gone(sideband));
	ck_assert_uint_eq(sideband_locate(sideband, child, inside).module,
			  place.module);
	ck_assert_uint_gt(sideband_code_changes(sideband), changes);
	ck_assert_uint_eq(sideband_function_ranges(sideband, 0, &ranges), 0);
}

START_TEST(a_function_is_found_in_a_live_child)
{
	static const char *const names[] = { "wait_to_be_killed" };
	struct source_request request = { .functions = names,
					  .nr_functions = 1 };
	struct source_reason why;
	struct sideband *sideband;
	struct figures figures;
	struct sink *sink;

	request.pid = fork();
	if (!request.pid)
		wait_to_be_killed();
	assert_ok(sink_open(memfd_create("trace", 0),
			    &(struct mst_info){ .source = "test" }, &sink));
	sideband = sideband_open(&request, sink, &why);
	ck_assert_msg(sideband, "%s", why.text);
	check_child(sideband, request.pid);
	sideband_close(sideband);
	sink_close(sink, &figures);
	ck_assert_uint_eq(figures.nr_warnings, 0);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("spaces");
	struct source_reason why;

	tcase_add_test(tests, mappings_match_a_table_of_addresses);
	tcase_add_test(tests, mappings_past_the_limits_are_left_out);
	tcase_add_test(tests, a_space_lasts_from_fork_or_exec_to_the_last_exit);
	if (sideband_is_allowed(&(struct source_request){ 0 }, &why))
		tcase_add_test(tests, a_function_is_found_in_a_live_child);
	else
		printf("# skipped, a live child: %s\n", why.text);
	return run_tests("spaces", tests);
}
