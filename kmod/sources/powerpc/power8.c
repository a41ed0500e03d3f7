// SPDX-License-Identifier: GPL-2.0
#include "source.h"

static int power8_probe(u32 *events, const char **why)
{
	return memsamp_refuse(why, -ENODEV, "this module has no driver for it");
}

const struct memsamp_source memsamp_power8_source = {
	.id = MEMSAMP_SOURCE_POWER8,
	.name = "power8",
	.is_hardware = true,
	.probe = power8_probe,
};
