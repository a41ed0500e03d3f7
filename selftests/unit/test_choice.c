// SPDX-License-Identifier: GPL-2.0
/* --source auto among made-up sources, and the states of older collectors. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/choice.h"
#include "scratch_trace.h"

#define PID 77

static bool is_loaded;

static bool always(struct source_reason *why)
{
	return !source_refuse(why, "works");
}

static bool if_loaded(struct source_reason *why)
{
	return is_loaded || source_refuse(why, "no module");
}

static bool if_prepared(const struct source_request *request,
			struct source_reason *why)
{
	return request->program || source_refuse(why, "not prepared");
}

static const struct source fine = { "fine", .options = OPTION_ALL,
				    .probe = if_loaded,
				    .honours = if_prepared };
static const struct source plain = { "plain",
				     .options = OPTION_MODE | OPTION_RATIO,
				     .is_exclusive = true, .probe = always };
static const struct source slow = { "slow",
				    .options = OPTION_ALL | OPTION_BUDGET,
				    .probe = if_loaded };
static const struct source_entry table[] = {
	{ "absent", NULL, "not built" },
	{ "fine", &fine, NULL },
	{ "plain", &plain, NULL },
	{ "slow", &slow, NULL },
	{ 0 },
};

static struct registry_list sessions;

static void expect(struct source_request request, const struct source *source,
		   const char *text)
{
	struct choice choice;

	choose_first(table, &request, &sessions, &choice);
	ck_assert_str_eq(choice.text, text);
	ck_assert_ptr_eq(choice.source, source);
}

START_TEST(the_first_that_fits_is_taken)
{
	expect((struct source_request){ 0 }, &plain,
	       "source plain (the first that works here)");
	is_loaded = true;
	expect((struct source_request){ .program = "a" }, &fine,
	       "source fine (the first that works here)");
	expect((struct source_request){ 0 }, &plain,
	       "source plain (not fine: not prepared)");
	expect((struct source_request){ .program = "a", .has_mode = true },
	       &plain, "source plain (implied by --mode)");
	expect((struct source_request){ .budget = 0.01 }, &slow,
	       "source slow (the first that works here and honours --budget)");
}
END_TEST

START_TEST(only_relevant_reasons_are_given)
{
	expect((struct source_request){ .target = TARGET_ALL }, NULL,
	       "no source works here for --all: [fine, slow] no module; see 'msctl doctor'");
	expect((struct source_request){ .target = TARGET_ALL,
					.has_mode = true },
	       NULL,
	       "no source can honour --mode with --all; leave out what you can do without");
}
END_TEST

START_TEST(an_exclusive_source_gives_way)
{
	static struct registry_entry entry = {
		.is_live = true,
		.state = { .id = 5, .pid = PID, .source = "plain" },
	};

	sessions = (struct registry_list){ &entry, .count = 1 };
	expect((struct source_request){ .pid = PID }, NULL,
	       "session 5 is already recording pid 77; end it with 'msctl stop 5'");
	is_loaded = true;
	expect((struct source_request){ .pid = PID }, &slow,
	       "source slow (not plain: session 5 is already recording pid 77; end it with 'msctl stop 5')");
	strcpy(entry.state.source, "slow");
	expect((struct source_request){ .pid = PID, .has_mode = true }, &plain,
	       "source plain (implied by --mode)");
}
END_TEST

/* Byte for byte what release 0.1.0 sends. */
START_TEST(an_older_state_is_read)
{
	struct {
		uint32_t version, id, pid, uid, end, padding;
		double ratio;
		uint64_t elapsed_ns, figures[10];
		char warnings[8][512], source[16], mode[16], command[256];
		char refusal[512], file[4096];
	} old = {
		1, 5, PID, .figures = { 9 }, .source = "burst", .file = "a.mst"
	};
	int fd = memfd_create("state", 0);
	struct session_state state;

	memset(&state, 0xff, sizeof(state));
	ck_assert_int_eq(pwrite(fd, &old, sizeof(old), 0), sizeof(old));
	ck_assert(state_read(fd, &state));
	ck_assert(state.pid == PID && state.figures.seen == 9);
	ck_assert_str_eq(state.source, "burst");
	ck_assert_str_eq(state.file, "a.mst");
	ck_assert(state.target == TARGET_PROCESS && !state.events);

	assert_ok(ftruncate(fd, sizeof(old) - 1));
	lseek(fd, 0, SEEK_SET);
	ck_assert(!state_read(fd, &state));
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("choice");

	tcase_add_test(tests, the_first_that_fits_is_taken);
	tcase_add_test(tests, only_relevant_reasons_are_given);
	tcase_add_test(tests, an_exclusive_source_gives_way);
	tcase_add_test(tests, an_older_state_is_read);
	return run_tests("choice", tests);
}
