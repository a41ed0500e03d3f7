/* SPDX-License-Identifier: GPL-2.0 */
/* DWARF's numbers for the registers that a stack is walked by. */
#ifndef RECORD_OBJECTS_X86_DWARF_H
#define RECORD_OBJECTS_X86_DWARF_H

#define DWARF_RBP 6
#define DWARF_RSP 7
#define DWARF_RETURN 16

#endif
