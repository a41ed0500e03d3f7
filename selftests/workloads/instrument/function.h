/* SPDX-License-Identifier: GPL-2.0 */
/* For assembly: functions with a size, and no unwind information. */
/* clang-format off */
#define BEGIN(name) .text; .globl name; .type name, @function; name:
#define END(name) .size name, . - name
