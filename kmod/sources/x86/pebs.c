// SPDX-License-Identifier: GPL-2.0
#include "source.h"

static int pebs_probe(u32 *events, const char **why)
{
	return memsamp_refuse(why, -ENODEV, "this module has no driver for it");
}

const struct memsamp_source memsamp_pebs_source = {
	.id = MEMSAMP_SOURCE_PEBS,
	.name = "pebs",
	.is_hardware = true,
	.probe = pebs_probe,
};
