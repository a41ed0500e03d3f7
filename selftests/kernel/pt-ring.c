// SPDX-License-Identifier: GPL-2.0
/*
 * The pt source through the raw interface: a stalled reader, the way through
 * several ToPA tables, and filters. The model counts each ptwrite as one load.
 *
 * boot: x86-6.12 --model
 */
#include <errno.h>
#include <linux/memsamp_pt.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define KNOB(name) "/sys/module/memsamp/parameters/model_" name
#define CPU 1
#define NR_PLACES 6
/* A payload is this mark, its place in the code, and a serial number. */
#define MARK UINT64_C(0x5054570000000000)
#define PSB "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202"

/* Each of the places is a function of PLACE_SIZE bytes. */
#define PLACE_SIZE 64
__asm__(".pushsection .text\n"
	".balign 64\n"
	"places:\n"
	".rept 6\n"
	"	ptwrite %rdi\n"
	"	ret\n"
	"	.balign 64\n"
	".endr\n"
	".popsection");
extern const char places[];

static struct session session;
static const char *aux;
static size_t aux_size;
static uint32_t produced;

static struct {
	uint64_t records, windows, held_back, weight, traced;
	uint64_t packets, disordered, without_psb, lost;
	uint32_t last_serial;
	unsigned int places;
} seen;

static void produce(uint32_t count)
{
	while (count--) {
		uint64_t place = produced % NR_PLACES;
		void (*ptwrite)(uint64_t) =
			(void (*)(uint64_t))(places + place * PLACE_SIZE);

		ptwrite(MARK | place << 32 | produced++);
	}
}

static void start(uint32_t window, uint32_t ratio, size_t size)
{
	memset(&seen, 0, sizeof(seen));
	produced = 0;
	aux_size = size;
	require(!session_start(&session, MEMSAMP_SOURCE_PT,
			       WITH(A(PID, getpid()), A(WINDOW, window),
				    A(RATIO, ratio), A(AUX_SIZE, size))));
	aux = mmap(NULL, size, PROT_READ, MAP_SHARED, session.fd,
		   MEMSAMP_MMAP_OFFSET(CPU, MEMSAMP_AREA_AUX));
	require(aux != MAP_FAILED);
}

static void scan(const struct memsamp_pt_window *window)
{
	static char bytes[1 << 17];
	bool is_first = true;
	uint64_t payload;

	require(window->aux_size <= sizeof(bytes));
	for (size_t i = 0; i < window->aux_size; i++)
		bytes[i] = aux[(window->aux_position + i) & (aux_size - 1)];
	seen.without_psb += memcmp(bytes, PSB, strlen(PSB)) != 0;
	for (size_t at = 0; at + sizeof(payload) <= window->aux_size; at++) {
		memcpy(&payload, bytes + at, sizeof(payload));
		if ((payload ^ MARK) >> 40)
			continue;
		seen.packets++;
		seen.places |= 1U << (uint8_t)(payload >> 32);
		seen.disordered +=
			!is_first && (uint32_t)payload != seen.last_serial + 1;
		seen.last_serial = payload;
		is_first = false;
	}
}

static void drain(void)
{
	const struct memsamp_record *record;
	int cpu;

	while ((record = session_read(&session, &cpu))) {
		const struct memsamp_pt_window *window =
			(const void *)(record + 1);

		require(cpu == CPU && record->unit == MEMSAMP_UNIT_ACCESSES);
		seen.records++;
		seen.held_back += record->held_back;
		seen.weight += record->weight;
		seen.traced += window->traced;
		seen.lost += record->end == MEMSAMP_END_LOST;
		if (!(window->flags & MEMSAMP_PT_REMAINDER)) {
			seen.windows++;
			scan(window);
		}
		__atomic_store_n(&session.control[CPU]->aux.tail,
				 window->aux_position + window->aux_size,
				 __ATOMIC_RELEASE);
	}
}

static uint64_t count(enum memsamp_count which)
{
	return session_count(&session, which);
}

/* Any change of the settings does. */
static void end_window(void)
{
	require(!request(MEMSAMP_CMD_SET,
			 WITH(A(FD, session.fd), A(RATIO, 1))));
}

static void finish(void)
{
	munmap((void *)aux, aux_size);
	session_close(&session);
}

static bool is_sound(void)
{
	return !seen.disordered && !seen.without_psb && !seen.lost;
}

static void stall(uint32_t window, uint32_t ratio)
{
	uint32_t batch = window * ratio < 1000 ? 1000 : window * ratio;

	start(window, ratio, 16 << 10);
	drain();
	while (count(MEMSAMP_COUNT_HELD_BACK) < 2 && produced < 100 * batch)
		produce(batch);
	session_stop(&session);
	drain();
	note("1/%u: %u loads, %lu packets in %lu windows, %lu held back", ratio,
	     produced, seen.packets, seen.windows, seen.held_back);
	check(seen.held_back >= 2 &&
		      seen.held_back == count(MEMSAMP_COUNT_HELD_BACK) &&
		      seen.records == count(MEMSAMP_COUNT_WINDOWS),
	      "1/%u, stalled: every window is read, or counted as held back",
	      ratio);
	check(seen.packets && is_sound() &&
		      produced == seen.packets + (seen.weight - seen.traced),
	      "1/%u, stalled: every load is read, or in the weights", ratio);
	finish();
}

static void recover(void)
{
	uint64_t before;

	start(64, 1, 16 << 10);
	produce(5000);
	drain();
	before = seen.packets;
	produce(500);
	session_stop(&session);
	drain();
	check(before < 1000 && seen.packets > before && is_sound(),
	      "windows come again once the reader does");
	finish();
}

static void outrun_interrupt(void)
{
	write_file(KNOB("pmi_skid"), "1000000");
	start(64, 1, 16 << 10);
	while (!count(MEMSAMP_COUNT_LOST) && produced < 100000) {
		drain();
		produce(1000);
		end_window();
	}
	session_stop(&session);
	drain();
	check(seen.lost && seen.lost == count(MEMSAMP_COUNT_LOST) &&
		      !seen.disordered && !seen.without_psb,
	      "a window whose PMI is too late stops, and counts as a loss");
	finish();
}

/* Small windows take a page each, and a table has 511. */
static void go_round(void)
{
	start(8, 1, 4 << 20);
	while (session.control[CPU]->aux.head < 5 << 20) {
		produce(500);
		drain();
	}
	session_stop(&session);
	drain();
	check(seen.packets == produced && is_sound() && !seen.held_back,
	      "nothing is missing after a lap through three tables");
	finish();
}

static void keep_ratio(void)
{
	start(16, 20, 1 << 20);
	produce(32000);
	session_stop(&session);
	drain();
	note("1/20: %lu of %u", seen.packets, produced);
	check(seen.packets > produced / 26 && seen.packets < produced / 15,
	      "the ratio is kept");
	finish();
}

/* Returns a bit for each place that is traced. */
static unsigned int traced_places(unsigned int guarded)
{
	struct memsamp_guard guards[NR_PLACES];
	size_t nr = 0;

	for (size_t i = 0; i < NR_PLACES; i++) {
		uintptr_t place = (uintptr_t)places + i * PLACE_SIZE;

		if (guarded >> i & 1)
			guards[nr++] =
				(struct memsamp_guard){ getpid(), 0, place,
							place + PLACE_SIZE };
	}
	require(!request(
		MEMSAMP_CMD_SET,
		WITH(A(FD, session.fd), GUARDS(guards, nr * sizeof(*guards)))));
	drain();
	seen.places = 0;
	produce(60);
	end_window();
	drain();
	return seen.places;
}

static void filter(void)
{
	start(1024, 1, 1 << 20);
	check_eq(0x04, traced_places(0x04), "a guard becomes an IP filter");
	check_eq(0x12, traced_places(0x12), "and two become two");
	check_eq(0x27, traced_places(0x25),
		 "of three guards, the closest share a filter");
	check_eq(0x3f, traced_places(0), "without guards all is traced again");
	finish();
}

int main(void)
{
	pin(0, CPU);
	check(session_start(&session, MEMSAMP_SOURCE_PT,
			    WITH(A(PID, getpid()), A(WINDOW, 4096),
				 A(AUX_SIZE, 1 << 16))) == -EINVAL &&
		      strstr(answer.message, "too small"),
	      "an AUX area with no room for a window is refused");
	recover();
	go_round();
	keep_ratio();
	filter();
	stall(64, 1);
	stall(64, 2);
	stall(16, 100);
	outrun_interrupt();
	/* Shorter windows, so that the long gaps take less time. */
	write_file(KNOB("pmi_skid"), "1");
	stall(2, 1000);
	stall(2, 15000);
	return tap_end();
}
