/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the records of the pt source into windows: a struct module_driver's calls. */
#ifndef MODULE_X86_PT_WINDOWS_H
#define MODULE_X86_PT_WINDOWS_H

#include "record/module/driver.h"

void *pt_windows_open(const struct module_feed *feed);
void pt_windows_decode(void *decoder, const struct module_record *record);
void pt_windows_close(void *decoder);
size_t pt_windows_find_guards(void *decoder, uint32_t pid,
			      struct address_range **ranges);

#endif
