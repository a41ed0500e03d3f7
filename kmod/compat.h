/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernel versions. The rest is written for the newest. */
#ifndef MEMSAMP_COMPAT_H
#define MEMSAMP_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set,
				vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define hrtimer_setup(timer, callback, clock, mode)                            \
	do {                                                                   \
		hrtimer_init(timer, clock, mode);                              \
		(timer)->function = callback;                                  \
	} while (0)
#endif

#endif
