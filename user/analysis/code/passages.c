// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/code/passages.h"
#include "util/alloc.h"
#include "util/map.h"

#define MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)
#define COUNTERS_MIN (1 << 10)
#define COUNTERS_MAX (1 << 20)
#define WORDS_MAX (1 << 24)
#define BATCH 2048
#define PREFETCH_AHEAD 16

struct counter {
	uint64_t hash;
	double weight;
	uint64_t seen; /* 0 for a free one */
	uint32_t example; /* among the words: its blocks, then its slots */
	uint32_t nr_blocks;
};

/* Blocks that ran in a row, with their accesses. */
struct stream {
	uint32_t *blocks;
	size_t nr_blocks;
	size_t block_capacity;
	double *weights; /* by block */
	size_t weight_capacity;
	uint32_t *addresses; /* low halves */
	size_t nr_addresses;
	size_t address_capacity;
};

/* Sums over the blocks before one. */
struct mark {
	uint64_t hash;
	uint32_t nr_instructions;
	uint32_t nr_sites;
};

struct block_facts {
	uint64_t hash;
	uint16_t nr_instructions; /* 1 or more, and no more than the reach */
	bool is_head;
	uint32_t nr_sites;
};

struct head {
	uint64_t hash;
	uint32_t start;
	uint32_t end;
};

struct passages {
	struct code *code;
	uint32_t reach;
	study_fn study;
	void *student;
	uint64_t *powers; /* of the multiplier */
	struct block_facts *facts;
	size_t nr_facts;
	size_t fact_capacity;
	struct stream *tails; /* by thread: what has too little after it yet */
	size_t nr_threads;

	struct counter *counters;
	size_t nr_counters; /* a power of two */
	size_t nr_used;
	uint32_t *words;
	size_t nr_words;
	size_t word_capacity;

	struct stream stream; /* a tail and the window after it */
	struct mark *marks;
	struct head heads[BATCH];
};

struct passages *passages_new(struct code *code, uint32_t reach, study_fn study,
			      void *student)
{
	struct passages *passages = xcalloc(1, sizeof(*passages));

	passages->code = code;
	passages->reach = reach;
	passages->study = study;
	passages->student = student;
	passages->nr_counters = COUNTERS_MIN;
	passages->counters = xcalloc(COUNTERS_MIN, sizeof(struct counter));
	passages->marks = xcalloc(BATCH + reach + 1, sizeof(struct mark));
	passages->powers = xcalloc(reach + 2, sizeof(uint64_t));
	passages->powers[0] = 1;
	for (uint32_t i = 0; i <= reach; i++)
		passages->powers[i + 1] = passages->powers[i] * MULTIPLIER;
	return passages;
}

static struct block_facts facts_of(const struct passages *passages, uint32_t id)
{
	const struct code *code = passages->code;
	const uint32_t *sites = mst_get_code_block(code->trace, id)->sites;
	struct block_size size = code->sizes[id];
	struct block_facts facts = { mix64(id + 1), 1, false, size.nr_sites };

	if (size.nr_instructions)
		facts.nr_instructions = size.nr_instructions < passages->reach ?
						size.nr_instructions :
						passages->reach;
	for (uint32_t i = 0; i < size.nr_sites; i++)
		facts.is_head |= !role_is_slot(code->roles[sites[i]]);
	return facts;
}

static void learn(struct passages *passages)
{
	size_t count = passages->code->nr_blocks;

	passages->facts = xgrow(passages->facts, &passages->fact_capacity,
				count, sizeof(*passages->facts));
	for (; passages->nr_facts < count; passages->nr_facts++)
		passages->facts[passages->nr_facts] =
			facts_of(passages, passages->nr_facts);
}

/* The high bits of the hash are the ones that every block has stirred. */
static inline struct counter *home_of(const struct passages *passages,
				      uint64_t hash)
{
	return &passages->counters[hash >> 40 & (passages->nr_counters - 1)];
}

static inline struct counter *probe(const struct passages *passages,
				    uint64_t hash)
{
	struct counter *counter = home_of(passages, hash);

	while (counter->hash != hash && counter->seen)
		if (++counter == passages->counters + passages->nr_counters)
			counter = passages->counters;
	return counter;
}

static int by_first_block(const void *a, const void *b)
{
	const struct passage *left = a, *right = b;

	if (*left->blocks != *right->blocks)
		return *left->blocks < *right->blocks ? -1 : 1;
	return left->blocks < right->blocks ? -1 : 1;
}

static void hand_over(struct passages *passages)
{
	struct passage *list = xcalloc(passages->nr_used, sizeof(*list));
	size_t count = 0;

	for (size_t i = 0; i < passages->nr_counters; i++) {
		struct counter *counter = &passages->counters[i];
		const uint32_t *blocks;

		if (!counter->seen)
			continue;
		blocks = passages->words + counter->example;
		list[count++] =
			(struct passage){ blocks, blocks + counter->nr_blocks,
					  counter->nr_blocks, counter->seen,
					  counter->weight };
		*counter = (struct counter){ 0 };
	}
	qsort(list, count, sizeof(*list), by_first_block);
	for (size_t from = 0, to = 0; from < count; from = to) {
		while (to < count && *list[to].blocks == *list[from].blocks)
			to++;
		passages->study(passages->student, list + from, to - from);
	}
	passages->nr_used = passages->nr_words = 0;
	free(list);
}

static void make_room(struct passages *passages)
{
	struct counter *old = passages->counters;
	size_t count = passages->nr_counters;
	bool is_full = 2 * passages->nr_used >= count;

	if (passages->nr_words >= WORDS_MAX ||
	    (is_full && count == COUNTERS_MAX)) {
		hand_over(passages);
	} else if (is_full) {
		passages->nr_counters *= 2;
		passages->counters = xcalloc(2 * count, sizeof(*old));
		for (size_t i = 0; i < count; i++)
			if (old[i].seen)
				*probe(passages, old[i].hash) = old[i];
		free(old);
	}
}

static struct counter *add_counter(struct passages *passages,
				   const struct head *head,
				   const uint32_t *blocks,
				   const uint32_t *addresses)
{
	const struct code *code = passages->code;
	const struct mark *marks = passages->marks;
	uint32_t nr_blocks = head->end - head->start, *word;
	struct counter *counter;

	make_room(passages);
	counter = probe(passages, head->hash);
	*counter = (struct counter){ head->hash, 0, 0, passages->nr_words,
				     nr_blocks };
	passages->nr_used++;
	passages->words = xgrow(passages->words, &passages->word_capacity,
				passages->nr_words + nr_blocks +
					marks[head->end].nr_sites -
					marks[head->start].nr_sites,
				sizeof(*word));
	word = mempcpy(passages->words + passages->nr_words,
		       blocks + head->start, nr_blocks * sizeof(*word));
	addresses += marks[head->start].nr_sites;
	for (uint32_t i = head->start; i < head->end; i++) {
		const uint32_t *sites =
			mst_get_code_block(code->trace, blocks[i])->sites;

		for (uint32_t j = 0; j < code->sizes[blocks[i]].nr_sites; j++) {
			*word = *addresses++;
			word += role_is_slot(code->roles[sites[j]]);
		}
	}
	passages->nr_words = word - passages->words;
	return counter;
}

/* Marks @count blocks, and lists the heads among the first @nr_starts. */
static size_t mark_blocks(struct passages *passages, const uint32_t *blocks,
			  size_t count, size_t *nr_starts)
{
	const struct block_facts *facts = passages->facts;
	struct mark *marks = passages->marks, mark = { 0 };
	size_t starts = count < BATCH ? count : BATCH, nr_heads = 0;

	for (size_t i = 0; i < count; i++) {
		const struct block_facts *block = &facts[blocks[i]];

		mark.hash = mark.hash * MULTIPLIER + block->hash;
		mark.nr_instructions += block->nr_instructions;
		mark.nr_sites += block->nr_sites;
		marks[i + 1] = mark;
	}
	while (starts && mark.nr_instructions - marks[starts].nr_instructions <
				 passages->reach)
		starts--;
	for (size_t i = 0; i < starts; i++) {
		passages->heads[nr_heads].start = i;
		nr_heads += facts[blocks[i]].is_head;
	}
	*nr_starts = starts;
	return nr_heads;
}

static void hash_heads(struct passages *passages, size_t count)
{
	const struct mark *marks = passages->marks;
	uint32_t end = 0, reach = passages->reach;

	for (struct head *head = passages->heads; count--; head++) {
		uint32_t start = head->start;

		while (marks[end].nr_instructions <
		       marks[start + 1].nr_instructions + reach)
			end++;
		head->end = end;
		head->hash = marks[end].hash -
			     marks[start].hash * passages->powers[end - start];
	}
}

/* Counts from block @from and address @at, and moves both past what it did. */
static bool count_batch(struct passages *passages, const struct stream *stream,
			size_t *from, size_t *at)
{
	const uint32_t *blocks = stream->blocks + *from;
	size_t left = stream->nr_blocks - *from, most = BATCH + passages->reach;
	size_t nr_starts,
		count = mark_blocks(passages, blocks, left < most ? left : most,
				    &nr_starts);

	hash_heads(passages, count);
	for (size_t i = 0; i < count; i++) {
		const struct head *head = &passages->heads[i];
		struct counter *counter = probe(passages, head->hash);
		double weight = stream->weights[*from + head->start];

		if (i + PREFETCH_AHEAD < count)
			__builtin_prefetch(
				home_of(passages, head[PREFETCH_AHEAD].hash));
		if (!(weight > 0))
			continue;
		if (!counter->seen)
			counter = add_counter(passages, head, blocks,
					      stream->addresses + *at);
		counter->seen++;
		counter->weight += weight;
	}
	*from += nr_starts;
	*at += passages->marks[nr_starts].nr_sites;
	return nr_starts == BATCH;
}

static void make_fit(struct stream *stream, size_t nr_blocks,
		     size_t nr_addresses)
{
	stream->blocks = xgrow(stream->blocks, &stream->block_capacity,
			       nr_blocks + 1, sizeof(uint32_t));
	stream->weights = xgrow(stream->weights, &stream->weight_capacity,
				nr_blocks + 1, sizeof(double));
	stream->addresses = xgrow(stream->addresses, &stream->address_capacity,
				  nr_addresses + 1, sizeof(uint32_t));
	stream->nr_blocks = nr_blocks;
	stream->nr_addresses = nr_addresses;
}

/* From block @from and address @at on. */
static void copy_stream(struct stream *to, const struct stream *stream,
			size_t from, size_t at)
{
	make_fit(to, stream->nr_blocks - from, stream->nr_addresses - at);
	if (!to->nr_blocks)
		return;
	memcpy(to->blocks, stream->blocks + from,
	       to->nr_blocks * sizeof(uint32_t));
	memcpy(to->weights, stream->weights + from,
	       to->nr_blocks * sizeof(double));
	memcpy(to->addresses, stream->addresses + at,
	       to->nr_addresses * sizeof(uint32_t));
}

static void append(struct stream *stream, const struct sample *sample)
{
	const struct mst_window *window = sample->window;
	size_t from = stream->nr_blocks, at = stream->nr_addresses;
	size_t length = window->path_length, count = window->count;
	double weight = sample->count ? sample->weight : 0;

	make_fit(stream, from + length, at + count);
	memcpy(stream->blocks + from, window->path, length * sizeof(uint32_t));
	for (size_t i = 0; i < length; i++)
		stream->weights[from + i] = weight;
	for (size_t i = 0; i < count; i++)
		stream->addresses[at + i] = window->addr[i];
}

bool passages_add(struct passages *passages, const struct sample *sample)
{
	bool has_path = code_explains(passages->code, sample->window);
	struct stream *stream = &passages->stream, *tail;
	size_t from = 0, at = 0;

	passages->tails = xextend(passages->tails, &passages->nr_threads,
				  sample->thread + 1, sizeof(*tail));
	tail = &passages->tails[sample->thread];
	if (!has_path || !sample->window->continues)
		tail->nr_blocks = tail->nr_addresses = 0;
	if (!has_path)
		return false;
	learn(passages);
	copy_stream(stream, tail, 0, 0);
	append(stream, sample);
	while (count_batch(passages, stream, &from, &at))
		;
	copy_stream(tail, stream, from, at);
	return true;
}

static void free_stream(struct stream *stream)
{
	free(stream->blocks);
	free(stream->weights);
	free(stream->addresses);
}

void passages_finish(struct passages *passages)
{
	hand_over(passages);
	for (size_t i = 0; i < passages->nr_threads; i++)
		free_stream(&passages->tails[i]);
	free_stream(&passages->stream);
	free(passages->tails);
	free(passages->powers);
	free(passages->facts);
	free(passages->counters);
	free(passages->words);
	free(passages->marks);
	free(passages);
}
