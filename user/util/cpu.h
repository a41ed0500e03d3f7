/* SPDX-License-Identifier: GPL-2.0 */
/* What fast code needs to know of the processor. */
#ifndef UTIL_CPU_H
#define UTIL_CPU_H

#define HUGE_PAGE (2UL << 20)

/* For hot functions: plain x86-64 has no fast way to count or shift bits. */
#if defined(__x86_64__) && __GNUC__ >= 12
#define FOR_EACH_CPU __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define FOR_EACH_CPU
#endif

#endif
