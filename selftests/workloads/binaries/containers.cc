// SPDX-License-Identifier: GPL-2.0
/* Templates, virtual calls and the C++ library. */
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "harness.h"

namespace census
{
struct Counter {
	virtual ~Counter() = default;
	virtual uint64_t count(const std::vector<std::string> &words) = 0;
};

struct MapCounter : Counter {
	__attribute__((noinline)) uint64_t
	count(const std::vector<std::string> &words) override
	{
		std::map<std::string, uint64_t> counts;
		uint64_t sum = 0;

		for (const auto &word : words)
			counts[word]++;
		for (int pass = 0; pass < 50; pass++)
			for (const auto &word : words)
				sum = sum * 31 + word.back() + counts.size();
		return sum;
	}
};
} // namespace census

uint64_t workload_round(bool)
{
	std::unique_ptr<census::Counter> counter(new census::MapCounter);
	std::vector<std::string> words;

	for (int i = 0; i < 2000; i++)
		words.push_back(std::to_string(i * i % 701));
	return counter->count(words);
}
