/* SPDX-License-Identifier: GPL-2.0 */
/* Brings up the hardware model, in the test build that has one. */
#ifndef MEMSAMP_MODEL_H
#define MEMSAMP_MODEL_H

#ifdef CONFIG_MEMSAMP_MODEL
int memsamp_model_init(void);
void memsamp_model_exit(void);
#else
static inline int memsamp_model_init(void)
{
	return 0;
}

static inline void memsamp_model_exit(void)
{
}
#endif

#endif
