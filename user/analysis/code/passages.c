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
#define BATCH 1024

struct counter {
	uint64_t hash;
	double weight;
	uint64_t seen; /* 0 for a free one */
	uint32_t example; /* among the words: its blocks, then its slots */
	uint32_t nr_blocks;
};

/* A thread's last blocks, which have too little after them yet. */
struct tail {
	uint32_t nr_blocks;
	size_t nr_addresses;
	uint32_t *blocks;
	double *weights; /* by block */
	uint32_t *addresses; /* low halves */
};

/* A tail and the window after it. */
struct stream {
	const struct tail *tail;
	const uint64_t *addresses; /* the window's */
	double weight; /* likewise */
	const uint32_t *blocks; /* of both */
	size_t nr_blocks;
	size_t block; /* how far it has been counted */
	size_t address;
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
	struct tail *tails; /* by thread */
	size_t nr_threads;

	struct counter *counters;
	size_t nr_counters; /* a power of two */
	size_t nr_used;
	uint32_t *words;
	size_t nr_words;
	size_t word_capacity;

	uint32_t *blocks; /* of a stream */
	size_t block_capacity;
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

static inline uint32_t address_at(const struct stream *stream, size_t at)
{
	const struct tail *tail = stream->tail;

	return at < tail->nr_addresses ?
		       tail->addresses[at] :
		       stream->addresses[at - tail->nr_addresses];
}

static inline double weight_at(const struct stream *stream, size_t block)
{
	const struct tail *tail = stream->tail;

	return block < tail->nr_blocks ? tail->weights[block] : stream->weight;
}

static void keep_example(struct passages *passages, const struct head *head,
			 const struct stream *stream)
{
	const uint32_t *blocks = stream->blocks + stream->block;
	const struct code *code = passages->code;
	const struct mark *marks = passages->marks;
	size_t at = stream->address + marks[head->start].nr_sites;
	uint32_t nr_blocks = head->end - head->start, *word;

	passages->words = xgrow(passages->words, &passages->word_capacity,
				passages->nr_words + nr_blocks +
					marks[head->end].nr_sites -
					marks[head->start].nr_sites,
				sizeof(*word));
	word = mempcpy(passages->words + passages->nr_words,
		       blocks + head->start, nr_blocks * sizeof(*word));
	for (uint32_t i = head->start; i < head->end; i++) {
		const uint32_t *sites =
			mst_get_code_block(code->trace, blocks[i])->sites;

		for (uint32_t j = 0; j < code->sizes[blocks[i]].nr_sites;
		     j++, at++)
			if (role_is_slot(code->roles[sites[j]]))
				*word++ = address_at(stream, at);
	}
	passages->nr_words = word - passages->words;
}

static struct counter *add_counter(struct passages *passages,
				   const struct head *head,
				   const struct stream *stream)
{
	struct counter *counter;

	make_room(passages);
	counter = probe(passages, head->hash);
	*counter = (struct counter){ head->hash, 0, 0, passages->nr_words,
				     head->end - head->start };
	passages->nr_used++;
	keep_example(passages, head, stream);
	return counter;
}

/* Returns how many of the @count blocks have enough after them, up to a batch. */
static size_t mark_blocks(struct passages *passages, const uint32_t *blocks,
			  size_t count)
{
	const struct block_facts *facts = passages->facts;
	struct mark *marks = passages->marks, mark = { 0 };
	size_t starts = count < BATCH ? count : BATCH;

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
	return starts;
}

static size_t find_heads(struct passages *passages, const uint32_t *blocks,
			 size_t count)
{
	const struct block_facts *facts = passages->facts;
	const struct mark *marks = passages->marks;
	uint32_t end = 0, reach = passages->reach;
	struct head *head = passages->heads;

	for (uint32_t start = 0; start < count; start++) {
		uint64_t hash;

		if (!facts[blocks[start]].is_head)
			continue;
		while (marks[end].nr_instructions <
		       marks[start + 1].nr_instructions + reach)
			end++;
		hash = marks[end].hash -
		       marks[start].hash * passages->powers[end - start];
		__builtin_prefetch(home_of(passages, hash));
		*head++ = (struct head){ hash, start, end };
	}
	return head - passages->heads;
}

/* Returns whether there may be more. */
static bool count_batch(struct passages *passages, struct stream *stream)
{
	const uint32_t *blocks = stream->blocks + stream->block;
	size_t left = stream->nr_blocks - stream->block;
	size_t most = BATCH + passages->reach;
	size_t starts =
		mark_blocks(passages, blocks, left < most ? left : most);
	size_t count = find_heads(passages, blocks, starts);

	for (const struct head *head = passages->heads; count--; head++) {
		struct counter *counter = probe(passages, head->hash);
		double weight = weight_at(stream, stream->block + head->start);

		if (!(weight > 0))
			continue;
		if (!counter->seen)
			counter = add_counter(passages, head, stream);
		counter->seen++;
		counter->weight += weight;
	}
	stream->block += starts;
	stream->address += passages->marks[starts].nr_sites;
	return starts == BATCH;
}

static struct tail tail_of(const struct stream *stream, size_t nr_addresses)
{
	struct tail tail = { .nr_blocks = stream->nr_blocks - stream->block,
			     .nr_addresses = nr_addresses - stream->address };

	tail.blocks = xcalloc(tail.nr_blocks, sizeof(*tail.blocks));
	tail.weights = xcalloc(tail.nr_blocks, sizeof(*tail.weights));
	tail.addresses = xcalloc(tail.nr_addresses, sizeof(*tail.addresses));
	for (size_t i = 0; i < tail.nr_blocks; i++) {
		tail.blocks[i] = stream->blocks[stream->block + i];
		tail.weights[i] = weight_at(stream, stream->block + i);
	}
	for (size_t i = 0; i < tail.nr_addresses; i++)
		tail.addresses[i] = address_at(stream, stream->address + i);
	return tail;
}

static void replace_tail(struct tail *tail, struct tail with)
{
	free(tail->blocks);
	free(tail->weights);
	free(tail->addresses);
	*tail = with;
}

static void count_window(struct passages *passages, struct tail *tail,
			 const struct sample *sample)
{
	const struct mst_window *window = sample->window;
	struct stream stream = {
		.tail = tail,
		.addresses = window->addr,
		.weight = sample->count ? sample->weight : 0,
		.nr_blocks = tail->nr_blocks + window->path_length,
	};
	uint32_t *blocks = xgrow(passages->blocks, &passages->block_capacity,
				 stream.nr_blocks, sizeof(*blocks));

	stream.blocks = passages->blocks = blocks;
	for (size_t i = 0; i < tail->nr_blocks; i++)
		*blocks++ = tail->blocks[i];
	memcpy(blocks, window->path, window->path_length * sizeof(*blocks));
	while (count_batch(passages, &stream))
		;
	replace_tail(tail,
		     tail_of(&stream, tail->nr_addresses + window->count));
}

bool passages_add(struct passages *passages, const struct sample *sample)
{
	bool has_path = code_explains(passages->code, sample->window);
	struct tail *tail;

	passages->tails = xextend(passages->tails, &passages->nr_threads,
				  sample->thread + 1, sizeof(*tail));
	tail = &passages->tails[sample->thread];
	if (!has_path || !sample->window->continues)
		tail->nr_blocks = tail->nr_addresses = 0;
	if (has_path) {
		learn(passages);
		count_window(passages, tail, sample);
	}
	return has_path;
}

void passages_finish(struct passages *passages)
{
	hand_over(passages);
	for (size_t i = 0; i < passages->nr_threads; i++)
		replace_tail(&passages->tails[i], (struct tail){ 0 });
	free(passages->blocks);
	free(passages->tails);
	free(passages->powers);
	free(passages->facts);
	free(passages->counters);
	free(passages->words);
	free(passages->marks);
	free(passages);
}
