// SPDX-License-Identifier: GPL-2.0
/*
 * What was added to the ends of version 1's records comes back from a new file,
 * and from the stored file that holds exactly the values below.
 */
#include <errno.h>

#include "scratch_trace.h"
#include "util/alloc.h"

__asm__(".pushsection .rodata\n"
	"stored: .incbin \"selftests/formats/v1-fields.mst\"\n"
	"stored_end:\n"
	".popsection");
extern const char stored[], stored_end[];

static const struct mst_info info = { .source = "burst" };

static const struct mst_site site = { .module = MST_NO_ID,
				      .field = "node.next",
				      .column = 14 };

static const struct mst_code_block block = {
	.module = MST_NO_ID,
	.ending = MST_ENDING_CALL,
	.first = { "walk", "list.c", 7 },
	.last = { "step", "list.h", 300 },
};

static const struct mst_field fields[] = {
	{ "node", 0, 2400, 24, 2 },
	{ "key", 0, 8, 0, 0 },
	{ NULL, 8, 16, 4, 0 },
};

static const struct mst_event event = {
	.type = MST_EVENT_ALLOCATION,
	.allocation = { MST_STORAGE_STATIC, 0x4000, 2400, 0, MST_NO_ID,
			MST_NO_ID, "nodes", "list.c:3", ARRAY_SIZE(fields),
			fields, 500 },
};

static void check_frame(const struct mst_frame *got,
			const struct mst_frame *want)
{
	ck_assert_str_eq(got->function, want->function);
	ck_assert_str_eq(got->file, want->file);
	ck_assert_uint_eq(got->line, want->line);
}

static void check_variable(const struct mst_allocation *got)
{
	ck_assert_str_eq(got->declared, event.allocation.declared);
	ck_assert_uint_eq(got->first_access, event.allocation.first_access);
	ck_assert_uint_eq(got->nr_fields, ARRAY_SIZE(fields));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const struct mst_field *field = &got->fields[i];

		ck_assert_pstr_eq(field->name, fields[i].name);
		ck_assert_uint_eq(field->offset, fields[i].offset);
		ck_assert_uint_eq(field->size, fields[i].size);
		ck_assert_uint_eq(field->element_size, fields[i].element_size);
		ck_assert_uint_eq(field->nr_descendants,
				  fields[i].nr_descendants);
	}
}

static void check(struct scratch scratch, uint32_t column)
{
	struct mst_reader *reader = scratch_read(&scratch);
	const struct mst_record *record;

	ck_assert_int_eq(mst_next(reader, &record), 1);
	check_variable(&record->event->allocation);
	ck_assert_str_eq(mst_get_site(reader, 0)->field, site.field);
	ck_assert_uint_eq(mst_get_site(reader, 0)->column, column);
	ck_assert_int_eq(mst_get_code_block(reader, 0)->ending, block.ending);
	check_frame(&mst_get_code_block(reader, 0)->first, &block.first);
	check_frame(&mst_get_code_block(reader, 0)->last, &block.last);
	scratch_end(&scratch, reader);
}

START_TEST(a_new_file_holds_them)
{
	struct scratch scratch = scratch_begin(&info);

	assert_ok(mst_writer_add_site(scratch.writer, &site));
	assert_ok(mst_writer_add_code_block(scratch.writer, &block));
	assert_ok(mst_writer_add_event(scratch.writer, &event));
	check(scratch, site.column);
}
END_TEST

START_TEST(the_stored_file_still_opens)
{
	check(scratch_from_bytes(stored,
				 (uintptr_t)stored_end - (uintptr_t)stored),
	      0);
}
END_TEST

START_TEST(a_tree_that_overruns_its_list_is_refused)
{
	struct scratch scratch = scratch_begin(&info);
	struct mst_event cut = event;

	cut.allocation.nr_fields--;
	ck_assert_int_eq(mst_writer_add_event(scratch.writer, &cut), -EINVAL);
	scratch_end(&scratch, scratch_read(&scratch));
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("fields");

	tcase_add_test(tests, a_new_file_holds_them);
	tcase_add_test(tests, the_stored_file_still_opens);
	tcase_add_test(tests, a_tree_that_overruns_its_list_is_refused);
	return run_tests("trace fields", tests);
}
