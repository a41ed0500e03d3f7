// SPDX-License-Identifier: GPL-2.0
#include "model/frame.h"

const struct model_sheet *const model_sheets[] = { NULL };

int model_arch_init(void)
{
	return 0;
}

void model_arch_exit(void)
{
}
