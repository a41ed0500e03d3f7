/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as users write them. */
#ifndef MSCTL_VALUES_H
#define MSCTL_VALUES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* 1/N, 1:N, N, 1/10K, 0.01% or 0.001: a share above 0 and up to 1. */
bool value_parse_ratio(const char *text, double *ratio);
/* Seconds, or a number with us, ms, s, m, min, h or d. Not zero. */
bool value_parse_duration(const char *text, uint64_t *ns);
/* From 1 to MST_WINDOW_MAX, where k is 1024. */
bool value_parse_window(const char *text, uint32_t *accesses);
/* 2 or 0.5%: gives a share above 0 and up to 1. */
bool value_parse_percent(const char *text, double *share);
/* From 1 to 65535. */
bool value_parse_cycles(const char *text, uint32_t *cycles);
bool value_parse_seed(const char *text, uint64_t *seed);
bool value_parse_pid(const char *text, pid_t *pid);

#endif
