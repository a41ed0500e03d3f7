// SPDX-License-Identifier: GPL-2.0
#include "source.h"

static int pt_probe(u32 *events, const char **why)
{
	return memsamp_refuse(why, -ENODEV, "this module has no driver for it");
}

const struct memsamp_source memsamp_pt_source = {
	.id = MEMSAMP_SOURCE_PT,
	.name = "pt",
	.is_hardware = true,
	.probe = pt_probe,
};
