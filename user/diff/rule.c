// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "diff/rule.h"

/*
 * A rule is one question, not thousands, so against its limit this share of the
 * noise will do: over two standard errors.
 */
#define DOUBT_SHARE 0.5

static bool is_called(const struct subject *subject, const struct rule *rule)
{
	const char *name = rule->name;
	struct filter filter = { .functions = &name, .nr_functions = 1 };

	if (!subject || !name)
		return subject;
	if (rule->kind == SUBJECT_FUNCTION)
		return filter_takes_function(&filter, subject->name);
	return object_is_called(&(struct object){ .name = subject->name,
						  .site = subject->site,
						  .caller = subject->caller,
						  .function = subject->family },
				name);
}

static void decide(struct rule *rule, enum ruling ruling, const char *reason)
{
	rule->ruling = ruling;
	rule->reason = reason;
}

static void judge_pair(struct rule *rule, const struct comparison *comparison)
{
	struct change *change = &rule->change;
	double excess, doubt;

	*change = compare_pair(comparison, rule->pair, rule->quantity);
	excess = rule->direction * change->difference -
		 rule->limit * change->in[A].value;
	doubt = DOUBT_SHARE * change->noise;
	if (change->why_unknown)
		decide(rule, RULING_UNKNOWN, change->why_unknown);
	else if (!profile_number(&comparison->runs[A], "complete") ||
		 !profile_number(&comparison->runs[B], "complete"))
		decide(rule, RULING_UNKNOWN, "a trace is cut off");
	else if (is_real(change) && excess > doubt)
		decide(rule, RULING_MET, NULL);
	else if (!rule->pair->in[B])
		decide(rule, RULING_UNSURE, "it was not seen in B");
	else if (excess > -doubt && rule->limit > 0)
		decide(rule, RULING_UNSURE,
		       "the limit lies within the noise; a higher --ratio or --mode full narrows it");
	else
		decide(rule, RULING_PASSED, NULL);
}

void rule_judge(struct rule *rule, const struct comparison *comparison)
{
	const struct pairs *pairs = &comparison->pairs[rule->kind];

	decide(rule, RULING_UNKNOWN,
	       comparison->why_unlike ?: "neither run has that name");
	rule->change = (struct change){
		.in = { { NAN, NAN, NAN, NULL }, { NAN, NAN, NAN, NULL } },
		.difference = NAN,
		.noise = NAN,
	};
	for (size_t i = 0; i < pairs->count; i++) {
		struct rule trial = *rule;

		trial.pair = &pairs->all[i];
		if (!is_called(trial.pair->in[A], rule) &&
		    !is_called(trial.pair->in[B], rule))
			continue;
		judge_pair(&trial, comparison);
		if (!rule->pair || trial.ruling > rule->ruling)
			*rule = trial;
	}
}
