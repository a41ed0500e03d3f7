// SPDX-License-Identifier: GPL-2.0
#include "decode/pt_decoder.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#if PTW_SUPPORTED
#include <intel-pt.h>
#endif

#define PSB "\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82\2\x82"
#define PSB_SIZE 16
#define PSB_UNIT 2

struct ptw_decoder {
	struct ptw_handler handler;
	struct ptw_counts *counts;
	bool synchronised;
	bool awaits_ip; /* @packet is whole but for the FUP that follows it */
	struct ptw_packet packet;
	uint64_t last_ip;
	uint64_t offset; /* of @bytes in the stream */
	size_t size;
	uint8_t bytes[16384];
};

/*
 * The first PSB that has a packet after it, or NULL. A payload can end in the
 * PSB's pattern, so of a longer run the end counts.
 */
static const uint8_t *find_psb(const uint8_t *bytes, size_t size)
{
	const uint8_t *psb = memmem(bytes, size, PSB, PSB_SIZE);

	for (; psb && bytes + size - psb >= PSB_SIZE + PSB_UNIT;
	     psb += PSB_UNIT)
		if (memcmp(psb + PSB_SIZE, PSB, PSB_UNIT) != 0)
			return psb;
	return NULL;
}

static void report_gap(struct ptw_decoder *decoder)
{
	decoder->awaits_ip = false;
	decoder->handler.gap(decoder->handler.context);
}

#if PTW_SUPPORTED

static void report_packet(struct ptw_decoder *decoder, uint64_t ip)
{
	decoder->awaits_ip = false;
	decoder->packet.ip = ip;
	decoder->counts->packets++;
	decoder->handler.packet(decoder->handler.context, &decoder->packet);
}

/* Returns false if the packet's IP is suppressed. */
static bool update_ip(uint64_t *last, const struct pt_packet_ip *packet)
{
	static const uint64_t kept[] = {
		[pt_ipc_update_16] = UINT64_MAX << 16,
		[pt_ipc_update_32] = UINT64_MAX << 32,
		[pt_ipc_update_48] = UINT64_MAX << 48,
		[pt_ipc_full] = 0,
	};

	if (packet->ipc == pt_ipc_suppressed)
		return false;
	*last = (*last & kept[packet->ipc]) | packet->ip;
	if (packet->ipc == pt_ipc_sext_48 && *last >> 47)
		*last |= UINT64_MAX << 48;
	return true;
}

/* Only padding and time may lie between a PTW and its FUP. */
static void give_up_on_ip(struct ptw_decoder *decoder)
{
	if (!decoder->awaits_ip)
		return;
	decoder->counts->cut++;
	report_gap(decoder);
}

static void take_packet(struct ptw_decoder *decoder,
			const struct pt_packet *packet, uint64_t offset)
{
	switch (packet->type) {
	case ppt_ptw:
		give_up_on_ip(decoder);
		decoder->packet.payload = packet->payload.ptw.payload;
		decoder->packet.offset = offset;
		decoder->awaits_ip = true;
		if (!packet->payload.ptw.ip)
			report_packet(decoder, 0);
		break;
	case ppt_fup:
		if (!update_ip(&decoder->last_ip, &packet->payload.ip))
			give_up_on_ip(decoder);
		else if (decoder->awaits_ip)
			report_packet(decoder, decoder->last_ip);
		break;
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		update_ip(&decoder->last_ip, &packet->payload.ip);
		/* fall through */
	case ppt_tnt_8:
	case ppt_tnt_64:
		give_up_on_ip(decoder);
		decoder->counts->branches += packet->type != ppt_tip_pge &&
					     packet->type != ppt_tip_pgd;
		break;
	case ppt_psb:
		give_up_on_ip(decoder);
		decoder->last_ip = 0;
		break;
	case ppt_tsc:
		decoder->packet.tsc = packet->payload.tsc.tsc;
		break;
	case ppt_ovf:
		decoder->counts->overflows++;
		report_gap(decoder);
		break;
	default:
		break;
	}
}

/* From @at up to damage or an incomplete packet. Returns where that starts. */
static size_t decode_packets(struct ptw_decoder *decoder, size_t at)
{
	struct pt_packet_decoder *libipt;
	struct pt_config config;
	struct pt_packet packet;
	int size;

	pt_config_init(&config);
	config.begin = decoder->bytes + at;
	config.end = decoder->bytes + decoder->size;
	libipt = pt_pkt_alloc_decoder(&config);
	size = pt_pkt_sync_set(libipt, 0);
	while (size >= 0 &&
	       (size = pt_pkt_next(libipt, &packet, sizeof(packet))) > 0) {
		take_packet(decoder, &packet, decoder->offset + at);
		at += size;
	}
	pt_pkt_free_decoder(libipt);
	if (size == -pte_eos)
		return at;
	decoder->synchronised = false;
	decoder->counts->damaged++;
	decoder->counts->skipped_bytes++;
	report_gap(decoder);
	return at + 1;
}

#else

static size_t decode_packets(struct ptw_decoder *decoder, size_t at)
{
	(void)decoder;
	return at;
}

#endif

/* Passes the bytes before the next PSB, but for those that may begin one. */
static size_t synchronise(struct ptw_decoder *decoder, size_t at)
{
	const size_t undecided = PSB_SIZE + PSB_UNIT - 1;
	size_t left = decoder->size - at;
	const uint8_t *psb = find_psb(decoder->bytes + at, left);
	size_t skipped = left > undecided ? left - undecided : 0;

	if (psb) {
		skipped = psb - (decoder->bytes + at);
		decoder->synchronised = true;
	}
	decoder->counts->skipped_bytes += skipped;
	return at + skipped;
}

/* Leaves a few bytes at most: those that need the next to be understood. */
static void decode_buffer(struct ptw_decoder *decoder)
{
	size_t at = 0;

	do {
		if (!decoder->synchronised)
			at = synchronise(decoder, at);
		if (!decoder->synchronised)
			break;
		at = decode_packets(decoder, at);
	} while (!decoder->synchronised);
	decoder->offset += at;
	decoder->size -= at;
	memmove(decoder->bytes, decoder->bytes + at, decoder->size);
}

struct ptw_decoder *ptw_decoder_new(const struct ptw_handler *handler,
				    struct ptw_counts *counts)
{
	struct ptw_decoder *decoder;

	if (!PTW_SUPPORTED)
		return NULL;
	decoder = xcalloc(1, sizeof(*decoder));
	decoder->handler = *handler;
	decoder->counts = counts;
	return decoder;
}

void ptw_decoder_free(struct ptw_decoder *decoder)
{
	free(decoder);
}

void ptw_decoder_feed(struct ptw_decoder *decoder, const void *bytes,
		      size_t size)
{
	for (size_t done = 0, piece; done < size; done += piece) {
		piece = sizeof(decoder->bytes) - decoder->size;
		if (piece > size - done)
			piece = size - done;
		memcpy(decoder->bytes + decoder->size,
		       (const uint8_t *)bytes + done, piece);
		decoder->size += piece;
		decode_buffer(decoder);
	}
}

void ptw_decoder_end(struct ptw_decoder *decoder)
{
	if (!decoder->synchronised)
		decoder->counts->skipped_bytes += decoder->size;
	else if (decoder->size || decoder->awaits_ip)
		decoder->counts->cut++;
	decoder->synchronised = false;
	decoder->packet.tsc = 0;
	decoder->offset = 0;
	decoder->size = 0;
	report_gap(decoder);
}

size_t ptw_overlap(const uint8_t *earlier, size_t earlier_size,
		   const uint8_t *later, size_t later_size)
{
	const uint8_t *start = find_psb(later, later_size);
	const uint8_t *psb = earlier;
	const uint8_t *end;

	/* A copy is padded with zeros where the next has packets. */
	while (earlier_size && !earlier[earlier_size - 1])
		earlier_size--;
	if (!start || !earlier_size)
		return 0;
	end = earlier + earlier_size;
	for (; (psb = find_psb(psb, end - psb)); psb += PSB_SIZE)
		if (end - psb <= later + later_size - start &&
		    memcmp(psb, start, end - psb) == 0)
			return (start - later) + (end - psb);
	return 0;
}
