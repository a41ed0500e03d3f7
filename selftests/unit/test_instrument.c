// SPDX-License-Identifier: GPL-2.0
/* Damaged inputs and tables, and finding the ptwrites that a command would run. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "decode/x86_ptwrite_program.h"
#include "decode/x86_ptwrite_table.h"
#include "instrument/image.h"
#include "instrument/instrument.h"
#include "scratch_trace.h"

/* A loop, a jump table and an exception table. */
static const char source[] =
	"void (*hook)(int *);"
	"static void undo(int *at) { hook(at); }"
	"int pick(int *a, long n) {"
	"  int sum __attribute__((cleanup(undo))) = 0;"
	"  for (long i = 0; i < n; i++) switch (a[i]) {"
	"    case 0: hook(a); break; case 1: sum += a[7]; break;"
	"    case 2: sum ^= a[sum]; break; case 3: sum *= 3; break;"
	"    case 4: sum--; break; case 5: return 2; }"
	"  return sum; }";

static char folder[] = "/tmp/memsamp-instrument.XXXXXX";

static void shell(const char *command, const char *input)
{
	/* NOLINTNEXTLINE(cert-env33-c): the commands are this file's own */
	FILE *pipe = popen(command, "w");

	ck_assert(pipe && fputs(input, pipe) >= 0);
	assert_ok(pclose(pipe));
}

static void build(void)
{
	ck_assert(mkdtemp(folder) && !chdir(folder));
	shell("cc -O2 -fexceptions -shared -fPIC -Wl,-z,noseparate-code,-z,norelro -o libpick.so -x c -",
	      source);
	shell("mkdir lib && cc -o user -x c - -L. -lpick -Wl,-rpath,'$ORIGIN/lib'",
	      "int pick(); int main() { return pick(0, 0L); }");
}

static void clean_up(void)
{
	shell("rm -r lib libpick.so user*", "");
	assert_ok(rmdir(folder));
}

static int file_of(const void *bytes, size_t size)
{
	int fd = memfd_create("elf", 0);

	ck_assert_int_eq(write(fd, bytes, size), size);
	return fd;
}

/* Closes @in. False if it was refused. */
static bool rewrite(int in, int out, bool nops)
{
	struct instrument_options options = { .stores = true, .nops = nops };
	const char *refusal = NULL;
	struct instrumented *instrumented = instrument(in, &options, &refusal);

	close(in);
	ck_assert(!instrumented == !!refusal);
	if (!instrumented)
		return false;
	ck_assert(instrument_write(instrumented, out));
	instrument_free(instrumented);
	return true;
}

static void rewrite_file(const char *from, const char *to, bool nops)
{
	int out = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0700);

	ck_assert(rewrite(open(from, O_RDONLY), out, nops));
	close(out);
}

static struct image load(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct image image;

	ck_assert_ptr_null(image_load(&image, fd));
	close(fd);
	return image;
}

/* The sanitizers judge the reads. */
START_TEST(damage_is_refused_or_survived)
{
	struct image image = load("libpick.so");
	uint8_t *bytes = malloc(image.size);
	unsigned int refused = 0, rounds = 2000;
	uint64_t state = 1;

	for (unsigned int round = 0; round < rounds; round++) {
		int out = file_of("", 0);

		memcpy(bytes, image.bytes, image.size);
		for (int i = 0; i < 8; i++)
			bytes[next_random(&state) % image.size] =
				i % 2 ? 0xff : next_random(&state);
		refused += !rewrite(file_of(bytes, image.size), out, false);
		close(out);
	}
	ck_assert(refused > 0 && refused < rounds);
	free(bytes);
	image_free(&image);
}
END_TEST

static enum ptwrite_form load_table(const struct image *image,
				    struct ptwrite_table *table)
{
	int fd = file_of(image->bytes, image->size);
	enum ptwrite_form form = ptwrite_table_load(table, fd);

	close(fd);
	return form;
}

START_TEST(the_table_names_each_ptwrite)
{
	struct ptwrite_table table;
	struct image image;

	rewrite_file("libpick.so", "lib/real", false);
	image = load("lib/real");
	ck_assert_int_eq(load_table(&image, &table), PTWRITE_REAL);
	ck_assert_uint_eq(table.flags, PTWRITE_HAS_STORES);
	ck_assert_uint_gt(table.nr_sites, 5);
	for (size_t at = 0; at + PTWRITE_LENGTH < image.size; at++) {
		const uint8_t *code = image.bytes + at;
		bool is_ptwrite =
			code[0] == 0xf3 && code[2] == 0x0f && code[3] == 0xae;
		bool is_in_copy = false;

		for (size_t i = 0; i < table.nr_functions; i++)
			is_in_copy |= at - table.functions[i].copy <
				      table.functions[i].copy_size;
		ck_assert_int_eq(!!ptwrite_table_find(&table, at),
				 is_ptwrite && is_in_copy);
	}
	ptwrite_table_free(&table);
	image_free(&image);
}
END_TEST

START_TEST(any_changed_byte_makes_the_table_unreadable)
{
	const Elf64_Shdr *section;
	struct ptwrite_table table;
	struct image image;

	rewrite_file("libpick.so", "lib/nops", true);
	image = load("lib/nops");
	section = image_section(&image, PTWRITE_SECTION);
	for (size_t i = sizeof(Elf64_Nhdr) + sizeof(PTWRITE_NOTE_OWNER);
	     i < section->sh_size; i++) {
		image.bytes[section->sh_offset + i] ^= 0x10;
		ck_assert_int_eq(load_table(&image, &table),
				 PTWRITE_UNREADABLE);
		ck_assert_uint_eq(table.nr_sites, 0);
		image.bytes[section->sh_offset + i] ^= 0x10;
	}
	ck_assert_int_eq(load_table(&image, &table), PTWRITE_NOPS);
	ptwrite_table_free(&table);
	image_free(&image);
}
END_TEST

START_TEST(the_first_version_of_the_table_is_read)
{
	struct ptwrite_table table;
	struct image image;
	uint8_t *version;

	rewrite_file("libpick.so", "lib/old", false);
	image = load("lib/old");
	version = image.bytes +
		  image_section(&image, PTWRITE_SECTION)->sh_offset +
		  sizeof(Elf64_Nhdr) + sizeof(PTWRITE_NOTE_OWNER);
	*version = PTWRITE_VERSION + 1;
	ck_assert_int_eq(load_table(&image, &table), PTWRITE_UNREADABLE);
	*version = 1;
	ck_assert_int_eq(load_table(&image, &table), PTWRITE_REAL);
	ptwrite_table_free(&table);
	image_free(&image);
}
END_TEST

static void assert_finds(const char *command, const char *expected)
{
	char *found = ptwrite_find_in_program(command);

	ck_assert_pstr_eq(found ? basename(found) : NULL, expected);
	free(found);
}

START_TEST(ptwrites_are_found_before_a_launch)
{
	assert_finds("./user", NULL);
	assert_finds("./absent", NULL);
	rewrite_file("user", "user.nop", true);
	assert_finds("./user.nop", NULL);
	rewrite_file("user", "user.pt", false);
	assert_finds("./user.pt", "user.pt");
	assert_finds("user.pt", NULL);
	setenv("PATH", "/absent:.", 1);
	assert_finds("user.pt", "user.pt");

	rewrite_file("libpick.so", "lib/libpick.so", false);
	assert_finds("./user", "libpick.so");
	setenv("LD_LIBRARY_PATH", ".", 1);
	assert_finds("./user", NULL);
	setenv("LD_PRELOAD", "absent.so lib/libpick.so", 1);
	assert_finds("./user", "libpick.so");
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("instrument");

	tcase_add_unchecked_fixture(tests, build, clean_up);
	tcase_add_test(tests, damage_is_refused_or_survived);
	tcase_add_test(tests, the_table_names_each_ptwrite);
	tcase_add_test(tests, any_changed_byte_makes_the_table_unreadable);
	tcase_add_test(tests, the_first_version_of_the_table_is_read);
	tcase_add_test(tests, ptwrites_are_found_before_a_launch);
	return run_tests("instrument", tests);
}
