// SPDX-License-Identifier: GPL-2.0
#include "foreign/format.h"

const struct foreign_format *const foreign_formats[] = {
	&perf_format,
	NULL,
};
