/* SPDX-License-Identifier: GPL-2.0 */
/* The log of emulate.c: one packet with the program's load bias, then the rest. */
#ifndef INSTRUMENT_PACKET_H
#define INSTRUMENT_PACKET_H

#include <stdint.h>

struct packet {
	uint64_t ip;
	uint64_t payload;
};

#endif
