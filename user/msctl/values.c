// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <memsamp/model.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "msctl/values.h"

#define LOWEST_RATIO 1e-12
#define LONGEST_NS 1e18

struct suffix {
	const char *text;
	double factor;
};

/* A decimal number without a sign, then one of @suffixes; else NaN. */
static double parse_scaled(const char *text, size_t length,
			   const struct suffix *suffixes)
{
	char *end;
	double value = strtod(text, &end);
	size_t digits = end - text;

	if (!digits || digits > length || *text == '+' || *text == '-' ||
	    strspn(text, "0123456789.eE+-") < digits)
		return NAN;
	for (; suffixes->text; suffixes++)
		if (strlen(suffixes->text) == length - digits &&
		    !strncmp(end, suffixes->text, length - digits))
			return value * suffixes->factor;
	return NAN;
}

bool value_parse_ratio(const char *text, double *ratio)
{
	static const struct suffix percent[] = { { "%", 1 }, { 0 } };
	static const struct suffix counts[] = {
		{ "", 1 },    { "k", 1e3 }, { "K", 1e3 }, { "m", 1e6 },
		{ "M", 1e6 }, { "g", 1e9 }, { "G", 1e9 }, { 0 },
	};
	size_t length = strcspn(text, "/:");
	double first = parse_scaled(text, length, counts);

	if (text[length])
		*ratio =
			first / parse_scaled(text + length + 1,
					     strlen(text + length + 1), counts);
	else if (isnan(first))
		*ratio = parse_scaled(text, length, percent) / 100;
	else
		*ratio = first < 1 ? first : 1 / first;
	return *ratio >= LOWEST_RATIO && *ratio <= 1;
}

bool value_parse_duration(const char *text, uint64_t *ns)
{
	static const struct suffix units[] = {
		{ "", 1e9 },	 { "us", 1e3 },	   { "ms", 1e6 },
		{ "s", 1e9 },	 { "m", 60e9 },	   { "min", 60e9 },
		{ "h", 3600e9 }, { "d", 86400e9 }, { 0 },
	};
	double value = parse_scaled(text, strlen(text), units);

	if (!(value >= 1 && value <= LONGEST_NS))
		return false;
	*ns = llround(value);
	return true;
}

bool value_parse_window(const char *text, uint32_t *accesses)
{
	static const struct suffix units[] = {
		{ "", 1 }, { "k", 1024 }, { "K", 1024 }, { 0 }
	};
	double value = parse_scaled(text, strlen(text), units);

	if (!(value >= 1 && value <= MST_WINDOW_MAX) || value != floor(value))
		return false;
	*accesses = value;
	return true;
}

bool value_parse_percent(const char *text, double *share)
{
	static const struct suffix units[] = { { "", 1 }, { "%", 1 }, { 0 } };

	*share = parse_scaled(text, strlen(text), units) / 100;
	return *share > 0 && *share <= 1;
}

static bool parse_whole(const char *text, int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

bool value_parse_cycles(const char *text, uint32_t *cycles)
{
	uint64_t value;

	if (!parse_whole(text, 10, &value) || !value || value > UINT16_MAX)
		return false;
	*cycles = value;
	return true;
}

bool value_parse_seed(const char *text, uint64_t *seed)
{
	return parse_whole(text, strncmp(text, "0x", 2) != 0 ? 10 : 16, seed);
}

bool value_parse_pid(const char *text, pid_t *pid)
{
	uint64_t value;

	if (!parse_whole(text, 10, &value) || !value || value > INT_MAX)
		return false;
	*pid = value;
	return true;
}
