// SPDX-License-Identifier: GPL-2.0
#include "msctl/values.h"
#include "scratch_trace.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/words.h"

START_TEST(ratios_in_every_spelling)
{
	static const char *const same[] = {
		"1/10000", "10000", "1:10000", "1/10K", "1/10k",  "10K",
		"0.01%",   "1e-4",  "0.0001",  "1/1e4", "100/1M",
	};
	double ratio;

	for (size_t i = 0; i < ARRAY_SIZE(same); i++) {
		ck_assert_msg(value_parse_ratio(same[i], &ratio), "%s",
			      same[i]);
		ck_assert_double_eq_tol(ratio, 1e-4, 1e-18);
	}
	ck_assert(value_parse_ratio("1", &ratio) && ratio == 1);
	ck_assert(value_parse_ratio("1/1", &ratio) && ratio == 1);
	ck_assert(value_parse_ratio("100%", &ratio) && ratio == 1);
}
END_TEST

START_TEST(bad_ratios)
{
	static const char *const bad[] = {
		"",    "0",    "1/0",	"0/1",	  "0/0",   "2/1",  "101%",
		"0%",  "-5",   "1/-5",	"-1/-5",  "1/",	   "/5",   "1/2/3",
		"nan", "inf",  "0x10",	"1/10Kb", " 10",   "1/5%", "%",
		"ten", "1e99", "1/0.5", "10 ",	  "1e999",
	};
	double ratio;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(!value_parse_ratio(bad[i], &ratio), "'%s'",
			      bad[i]);
}
END_TEST

START_TEST(durations)
{
	static const char *const bad[] = { "", "0", "-1", "5x", "s", "1e30" };
	uint64_t ns;

	ck_assert(value_parse_duration("30", &ns) && ns == 30 * NS_PER_S);
	ck_assert(value_parse_duration("1.5s", &ns) && ns == 1500 * NS_PER_MS);
	ck_assert(value_parse_duration("500ms", &ns) && ns == 500 * NS_PER_MS);
	ck_assert(value_parse_duration("5m", &ns) && ns == 300 * NS_PER_S);
	ck_assert(value_parse_duration("2h", &ns) && ns == 7200 * NS_PER_S);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(!value_parse_duration(bad[i], &ns), "'%s'",
			      bad[i]);
}
END_TEST

START_TEST(whole_numbers)
{
	uint32_t window;
	uint64_t seed;
	pid_t pid;

	ck_assert(value_parse_window("64k", &window) && window == 65536);
	ck_assert(value_parse_window("1", &window) && window == 1);
	ck_assert(!value_parse_window("65537", &window));
	ck_assert(!value_parse_window("0", &window));
	ck_assert(!value_parse_window("1.5", &window));
	ck_assert(value_parse_seed("010", &seed) && seed == 10);
	ck_assert(value_parse_seed("0xff", &seed) && seed == 255);
	ck_assert(!value_parse_seed("18446744073709551616", &seed));
	ck_assert(!value_parse_seed("-1", &seed));
	ck_assert(value_parse_pid("42", &pid) && pid == 42);
	ck_assert(!value_parse_pid("0", &pid));
	ck_assert(!value_parse_pid("4294967297", &pid));
}
END_TEST

START_TEST(numbers_for_reading)
{
	struct words shown[] = {
		words_count(0),	   words_count(999),	 words_count(1234567),
		words_ratio(1e-4), words_ratio(0.4),	 words_ratio(0),
		words_bytes(1023), words_bytes(3 << 19), words_count(1e15),
	};
	static const char *const expected[] = {
		"0",	   "999",     "1,234,567",
		"1/10000", "1/2.5",   "-",
		"1023 B",  "1.5 MiB", "1,000,000,000,000,000",
	};

	for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
		ck_assert_str_eq(shown[i].text, expected[i]);
}
END_TEST

START_TEST(budgets_and_cycles)
{
	uint32_t cycles;
	double share;

	ck_assert(value_parse_percent("2", &share) && share == 0.02);
	ck_assert(value_parse_percent("0.5%", &share) && share == 0.005);
	ck_assert(!value_parse_percent("0", &share));
	ck_assert(!value_parse_percent("101%", &share));
	ck_assert(!value_parse_percent("some", &share));
	ck_assert(value_parse_cycles("65535", &cycles) && cycles == 65535);
	ck_assert(!value_parse_cycles("65536", &cycles));
	ck_assert(!value_parse_cycles("", &cycles));
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("values");

	tcase_add_test(tests, ratios_in_every_spelling);
	tcase_add_test(tests, bad_ratios);
	tcase_add_test(tests, durations);
	tcase_add_test(tests, whole_numbers);
	tcase_add_test(tests, numbers_for_reading);
	tcase_add_test(tests, budgets_and_cycles);
	return run_tests("values", tests);
}
