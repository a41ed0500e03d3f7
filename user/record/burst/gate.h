/* SPDX-License-Identifier: GPL-2.0 */
/* The tests in translated code that send a thread to another tier. */
#ifndef BURST_GATE_H
#define BURST_GATE_H

#include "record/burst/emit.h"

/* Charges @amount, and leaves if that spends the budget. Live flags cost more. */
void gate_charge(struct emitter *e, int amount, bool flags_live);
/* Leaves before a string whose elements would spend the budget. */
void gate_string(struct emitter *e, unsigned int accesses_per_element);

/* A guarded call lasts while the stack pointer stays below a limit. */
void gate_enter_guard(struct emitter *e, bool at_function_entry);
void gate_leave_guard(struct emitter *e);

#endif
