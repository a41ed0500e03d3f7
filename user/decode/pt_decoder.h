/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the PTWRITE packets in a stream of Intel PT bytes, which may arrive in
 * pieces of any size. It needs no program image, and passes over branches.
 */
#ifndef DECODE_PT_DECODER_H
#define DECODE_PT_DECODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* libipt, and the code for instrumented files, are linked on x86-64 only. */
#ifdef __x86_64__
#define PTW_SUPPORTED 1
#else
#define PTW_SUPPORTED 0
#endif

struct ptw_packet {
	uint64_t ip; /* of the ptwrite instruction; 0 without FUPonPTW */
	uint64_t payload;
	uint64_t tsc; /* its low 56 bits at the last TSC packet, or 0 */
	uint64_t offset; /* bytes fed before it, since ptw_decoder_end() */
};

struct ptw_handler {
	void (*packet)(void *context, const struct ptw_packet *packet);
	/* Packets may be missing here. Also called at each end of a stream. */
	void (*gap)(void *context);
	void *context;
};

struct ptw_counts {
	uint64_t packets; /* handed over */
	uint64_t branches; /* TNT and TIP packets */
	uint64_t overflows; /* episodes: the CPU does not say what it dropped */
	uint64_t damaged; /* places that did not decode */
	uint64_t cut; /* packets that lack their end, or their promised IP */
	uint64_t skipped_bytes; /* before a PSB, at the start or after damage */
};

struct ptw_decoder;

/* Adds to @counts, which decoders may share. NULL unless PTW_SUPPORTED. */
struct ptw_decoder *ptw_decoder_new(const struct ptw_handler *handler,
				    struct ptw_counts *counts);
void ptw_decoder_free(struct ptw_decoder *decoder);

/* @bytes follow the last ones with nothing between. */
void ptw_decoder_feed(struct ptw_decoder *decoder, const void *bytes,
		      size_t size);

/* What is fed next is another stream, and is decoded from its first PSB. */
void ptw_decoder_end(struct ptw_decoder *decoder);

/*
 * For snapshots of one ring: how many bytes at the start of @later hold nothing
 * to decode that @earlier did not have.
 */
size_t ptw_overlap(const uint8_t *earlier, size_t earlier_size,
		   const uint8_t *later, size_t later_size);

#endif
