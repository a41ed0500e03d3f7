// SPDX-License-Identifier: GPL-2.0
/* The PTWRITE decoder, on traces from libipt's encoder. */
#include <intel-pt.h>
#include <string.h>

#include "decode/pt_pairing.h"
#include "scratch_trace.h"
#include "util/alloc.h"
#include "util/map.h"

#define CODE UINT64_C(0x55aa12340000)
#define GAP UINT64_MAX
#define MAX_SEEN 8192

static uint8_t trace[1 << 17];
static size_t trace_size;

/* What came out: pairs of ip and payload, or of site and address. */
static uint64_t seen[MAX_SEEN][2];
static size_t nr_seen;
static struct ptw_counts counts;

static void put(struct pt_packet packet)
{
	struct pt_encoder *encoder;
	struct pt_config config;
	int size;

	pt_config_init(&config);
	config.begin = trace + trace_size;
	config.end = trace + sizeof(trace);
	encoder = pt_alloc_encoder(&config);
	size = pt_enc_next(encoder, &packet);
	pt_free_encoder(encoder);
	if (size <= 0)
		ck_abort_msg("cannot encode packet type %d", packet.type);
	trace_size += size;
}

static void put_plain(enum pt_packet_type type)
{
	put((struct pt_packet){ .type = type });
}

static void put_ip(enum pt_packet_type type, enum pt_ip_compression form,
		   uint64_t ip)
{
	put((struct pt_packet){ .type = type, .payload.ip = { form, ip } });
}

static void put_psb(uint64_t tsc)
{
	put_plain(ppt_psb);
	put((struct pt_packet){ .type = ppt_tsc, .payload.tsc = { tsc } });
	put_plain(ppt_psbend);
}

static void put_ptw(uint64_t payload, bool with_ip)
{
	put((struct pt_packet){
		.type = ppt_ptw,
		.payload.ptw = { payload, payload > UINT32_MAX, with_ip } });
}

static void put_write(uint64_t ip, uint64_t payload)
{
	put_ptw(payload, true);
	put_ip(ppt_fup, pt_ipc_sext_48, ip);
}

static void see(uint64_t first, uint64_t second)
{
	if (nr_seen == MAX_SEEN)
		ck_abort_msg("too many packets");
	seen[nr_seen][0] = first;
	seen[nr_seen++][1] = second;
}

static void see_packet(void *context, const struct ptw_packet *packet)
{
	(void)context;
	see(packet->ip, packet->payload);
}

static void see_access(void *context, const struct ptw_access *access)
{
	(void)context;
	see(access->site, access->addr);
}

static void see_gap(void *context)
{
	(void)context;
	if (nr_seen && seen[nr_seen - 1][0] != GAP)
		see(GAP, 0);
}

static const struct ptw_handler packets = { see_packet, see_gap, NULL };

static void decode(const struct ptw_handler *handler, size_t piece)
{
	struct ptw_decoder *decoder = ptw_decoder_new(handler, &counts);

	nr_seen = 0;
	counts = (struct ptw_counts){ 0 };
	for (size_t at = 0; at < trace_size; at += piece)
		ptw_decoder_feed(decoder, trace + at,
				 piece < trace_size - at ? piece :
							   trace_size - at);
	ptw_decoder_end(decoder);
	ptw_decoder_free(decoder);
}

static void expect(const uint64_t (*expected)[2], size_t count)
{
	ck_assert_uint_eq(nr_seen, count);
	ck_assert(!memcmp(seen, expected, count * sizeof(*expected)));
}

#define EXPECT(...)                                                            \
	do {                                                                   \
		const uint64_t expected[][2] = { __VA_ARGS__ };                \
                                                                               \
		expect(expected, ARRAY_SIZE(expected));                        \
	} while (0)

static void clear_trace(void)
{
	trace_size = 0;
}

START_TEST(every_form_of_ip)
{
	put_psb(1);
	put_ip(ppt_fup, pt_ipc_full, 0xffffffff81000000); /* of no PTW */
	put_ptw(1, true);
	put_ip(ppt_fup, pt_ipc_update_48, 0x800012345678);
	put_write(CODE, UINT64_MAX);
	put_ptw(3, true);
	put_plain(ppt_pad);
	put((struct pt_packet){ .type = ppt_cyc, .payload.cyc = { 100000 } });
	put_ip(ppt_fup, pt_ipc_update_16, 0x10);
	put_ip(ppt_tip, pt_ipc_update_32, 0x77770000);
	put_ptw(4, true);
	put_ip(ppt_fup, pt_ipc_update_16, 0x20);
	put_write(0x800000000000, 5);
	put_psb(2);
	put_ptw(6, true);
	put_ip(ppt_fup, pt_ipc_update_32, 0x401000);
	put_ptw(7, false);
	decode(&packets, sizeof(trace));
	EXPECT({ 0xffff800012345678, 1 }, { CODE, UINT64_MAX },
	       { CODE + 0x10, 3 }, { 0x55aa77770020, 4 },
	       { 0xffff800000000000, 5 }, { 0x401000, 6 }, { 0, 7 },
	       { GAP, 0 });
	ck_assert_uint_eq(counts.branches, 1);
	ck_assert_uint_eq(counts.cut + counts.damaged + counts.skipped_bytes,
			  0);
}
END_TEST

START_TEST(pieces_of_any_size)
{
	static const size_t pieces[] = { 1, 2, 7, 17, 4096, sizeof(trace) };
	static uint64_t expected[3001][2];
	const size_t count = ARRAY_SIZE(expected) - 1;

	put_write(CODE, 0x8202820282028202); /* before the PSB, and like it */
	put_ptw(0x8202820282028202, false);
	for (size_t i = 0; i < count; i++) {
		if (i % 100 == 0)
			put_psb(i);
		expected[i][0] = CODE + mix64(i) % 100000;
		expected[i][1] = mix64(i) >> i % 64;
		put_write(expected[i][0], expected[i][1]);
	}
	expected[count][0] = GAP;
	decode(&packets, pieces[_i]);
	expect(expected, count + 1);
	ck_assert_uint_eq(counts.skipped_bytes, 27);
}
END_TEST

START_TEST(losses_are_gaps_and_are_counted)
{
	size_t damage;

	put_psb(1);
	put_write(CODE, 1);
	put_ptw(2, true);
	put_plain(ppt_ovf);
	put_ip(ppt_fup, pt_ipc_sext_48, CODE + 9); /* where tracing resumed */
	put_write(CODE, 3);
	damage = trace_size;
	put_write(CODE, 4);
	trace[damage + 1] = 0xff;
	put_write(CODE, 5);
	damage = trace_size - damage;
	put_psb(2);
	put_write(CODE, 6);
	put_ptw(7, true);
	put_write(CODE, 8);
	put_write(CODE, 9);
	trace_size--;
	decode(&packets, _i ? 1 : sizeof(trace));
	EXPECT({ CODE, 1 }, { GAP, 0 }, { CODE, 3 }, { GAP, 0 }, { CODE, 6 },
	       { GAP, 0 }, { CODE, 8 }, { GAP, 0 });
	ck_assert_uint_eq(counts.packets, 4);
	ck_assert_uint_eq(counts.overflows, 1);
	ck_assert_uint_eq(counts.damaged, 1);
	ck_assert_uint_eq(counts.cut, 2);
	ck_assert_uint_eq(counts.skipped_bytes, damage);
}
END_TEST

START_TEST(recovers_from_noise)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		clear_trace();
		put_psb(1);
		for (int i = 0; i < 300; i++)
			trace[trace_size++] = mix64(seed << 16 | i);
		put_psb(2); /* the noise's last packet may swallow this one */
		put_psb(3);
		put_write(CODE, seed);
		decode(&packets, 1 + seed);
		ck_assert_uint_ge(nr_seen, 2);
		ck_assert_uint_eq(seen[nr_seen - 2][0], CODE);
		ck_assert_uint_eq(seen[nr_seen - 2][1], seed);
	}
}
END_TEST

enum {
	LONE,
	BASE,
	INDEX,
	OTHER_BASE,
	SCALED_32,
	STRING,
	UNLISTED
};

static bool look_up(void *context, uint64_t ip, struct ptw_site *site)
{
	static const struct ptw_site sites[] = {
		[LONE] = { PTW_ONLY, 10, 1, false, -8, 0, 0 },
		[BASE] = { PTW_FIRST, 11, 0, false, 0, 0, 0 },
		[INDEX] = { PTW_SECOND, 11, 4, false, 2, 0, 0 },
		[OTHER_BASE] = { PTW_FIRST, 12, 0, false, 0, 0, 0 },
		[SCALED_32] = { PTW_ONLY, 13, 8, true, 0x20, 0, 0 },
		[STRING] = { PTW_SECOND, 12, 1, false, 0, 0, 4 },
	};

	(void)context;
	if (ip - CODE >= ARRAY_SIZE(sites))
		return false;
	*site = sites[ip - CODE];
	return true;
}

START_TEST(pairs_never_cross_a_gap)
{
	struct ptw_pairing pairing = { .lookup = look_up,
				       .access = see_access,
				       .gap = see_gap };

	put_psb(1);
	put_write(CODE + INDEX, 1);
	put_write(CODE + LONE, 0x1008);
	put_write(CODE + BASE, 0x2000);
	put_psb(2);
	put_write(CODE + INDEX, -2);
	put_write(CODE + SCALED_32, 0x1fffffff);
	put_write(CODE + BASE, 0x3000);
	put_plain(ppt_ovf);
	put_write(CODE + INDEX, 1);
	put_write(CODE + LONE, 0x4008);
	put_write(CODE + OTHER_BASE, 0x5000);
	put_write(CODE + INDEX, 1);
	put_write(CODE + LONE, 0x6008);
	put_write(CODE + UNLISTED, 1);
	put_write(CODE + BASE, 0x7000);
	put_write(CODE + LONE, 0x8008);
	put_write(CODE + BASE, 0x9000);
	decode(&(struct ptw_handler){ ptw_pair_packet, ptw_pair_gap, &pairing },
	       sizeof(trace));
	EXPECT({ 10, 0x1000 }, { 11, 0x1ffa }, { 13, 0x18 }, { GAP, 0 },
	       { 10, 0x4000 }, { GAP, 0 }, { 10, 0x6000 }, { GAP, 0 },
	       { 10, 0x8000 }, { GAP, 0 });
	ck_assert_uint_eq(pairing.halves, 7);
	ck_assert_uint_eq(pairing.unknown, 1);
}
END_TEST

START_TEST(a_string_gives_its_elements_while_there_is_room)
{
	static const uint64_t lengths[] = { 2, 0, UINT64_MAX, 2, 1 };
	struct ptw_pairing pairing = { .lookup = look_up,
				       .access = see_access,
				       .gap = see_gap,
				       .elements_left = 3 };

	put_psb(1);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		put_write(CODE + OTHER_BASE, lengths[i]);
		put_write(CODE + STRING, 0x1000 * (i + 1));
	}
	decode(&(struct ptw_handler){ ptw_pair_packet, ptw_pair_gap, &pairing },
	       sizeof(trace));
	EXPECT({ 12, 0x1000 }, { 12, 0x1004 }, { 12, 0x5000 }, { GAP, 0 });
	ck_assert_uint_eq(pairing.long_strings, 2);
}
END_TEST

START_TEST(overlap_of_snapshots)
{
	uint8_t padded[1004] = { 0 };

	for (uint64_t i = 0; i < 300; i++) {
		if (i % 10 == 0)
			put_psb(i + 1);
		put_write(CODE + 0x101, 0x01010101);
	}
	memcpy(padded, trace, 1001);
	ck_assert_uint_ne(padded[1000], 0);
	ck_assert_uint_eq(ptw_overlap(padded, 1004, trace + 400, 1000), 601);
	ck_assert_uint_eq(ptw_overlap(padded, 1004, padded, 1004), 1001);
	ck_assert_uint_eq(ptw_overlap(padded, 1004, trace + 2000, 1000), 0);
	ck_assert_uint_eq(ptw_overlap(padded, 0, trace, 1000), 0);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("pt");

	tcase_add_checked_fixture(tests, clear_trace, NULL);
	tcase_add_test(tests, every_form_of_ip);
	tcase_add_loop_test(tests, pieces_of_any_size, 0, 6);
	tcase_add_loop_test(tests, losses_are_gaps_and_are_counted, 0, 2);
	tcase_add_test(tests, recovers_from_noise);
	tcase_add_test(tests, pairs_never_cross_a_gap);
	tcase_add_test(tests, a_string_gives_its_elements_while_there_is_room);
	tcase_add_test(tests, overlap_of_snapshots);
	return run_tests("pt", tests);
}
