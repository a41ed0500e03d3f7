// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "diff/luck.h"

/* Bounds lie this many standard errors to each side. */
#define BOUND_ERRORS 2

/* Relative errors of repeated recordings: Documentation/reference/estimates.md. */
#define TIMED_TOTAL_NOISE 0.15
#define TIMED_MIX_NOISE 0.05
#define RESIDENT_SIZE_NOISE 0.01
/*
 * Of the resident memory that is taken for unused; less with more windows. With
 * a few dozen in a sparse array, a dense neighbour can make it pass for dense.
 */
#define UNFILLED_NOISE 0.25
#define UNFILLED_WINDOWS 250
#define EXTENT_SIZE_NOISE 0.1
/* The model of long reuse is shaky where the draws are, up to a point. */
#define MODEL_NOISE_MIN 0.01
#define MODEL_NOISE_MAX 0.033
#define MODEL_NOISE_MAX_OF_PART 0.07
#define MODEL_NOISE_PER_DRAWS 1.3
/* In how it deals out first uses to functions and objects. */
#define FIRST_USER_NOISE 0.04
/* A hashed access may be read before the event that names its memory. */
#define LATE_NAME_NOISE 0.5

static bool says(const struct figure *figure, const char *words)
{
	return figure->estimate.method &&
	       strstr(figure->estimate.method, words);
}

double noise_from_bounds(const struct estimate *estimate)
{
	double reach = fmax(estimate->high - estimate->value,
			    estimate->value - estimate->low);

	return fmax(reach, 0) / BOUND_ERRORS;
}

static double relative_noise(const struct figure *figure)
{
	return figure->estimate.value > 0 ?
		       figure->noise / figure->estimate.value :
		       0;
}

static void cap_noise(struct figure *figure, double relative)
{
	figure->noise = fmin(figure->noise, relative * figure->estimate.value);
}

static void widen(struct figure *figure, double relative)
{
	figure->noise = hypot(figure->noise, relative * figure->estimate.value);
}

static double resident_noise(const struct profile *profile,
			     const struct estimate *size)
{
	double sparseness = fmin(
		UNFILLED_WINDOWS / profile_number(profile, "seen.windows"), 1);

	return fmax(RESIDENT_SIZE_NOISE,
		    UNFILLED_NOISE * sparseness *
			    (size->high / size->value - 1));
}

void set_total_noise(struct profile *profile)
{
	struct subject *run = profile->subjects[SUBJECT_RUN].all;
	struct figure *accesses = run->figures[MEASURE_ACCESSES];
	struct figure *size = run->figures[MEASURE_DATA_SIZE];

	accesses->noise = noise_from_bounds(&accesses->estimate);
	if (says(accesses, "from timing") &&
	    !(profile_number(profile, "filtered") > 0))
		accesses->noise = TIMED_TOTAL_NOISE * accesses->estimate.value;
	size->noise = noise_from_bounds(&size->estimate);
	if (says(size, "resident"))
		cap_noise(size, resident_noise(profile, &size->estimate));
	else if (says(size, "extent"))
		cap_noise(size, EXTENT_SIZE_NOISE);
}

static double first_use_share(const struct profile *profile, size_t cache)
{
	const struct subject *run = profile->subjects[SUBJECT_RUN].all;
	double blocks = run->figures[MEASURE_DATA_SIZE]->estimate.value /
			profile_number(profile, "block");

	return fmin(blocks / run->figures[MEASURE_MISSES][cache].estimate.value,
		    1);
}

static double method_noise(const struct profile *profile,
			   const struct subject *subject, size_t cache)
{
	const struct figure *ratio =
		&subject->figures[MEASURE_MISS_RATIO][cache];
	const struct subject *run = profile->subjects[SUBJECT_RUN].all;
	double first_uses = first_use_share(profile, cache);
	double model = fmin(
		MODEL_NOISE_MIN + MODEL_NOISE_PER_DRAWS * relative_noise(ratio),
		subject == run ? MODEL_NOISE_MAX : MODEL_NOISE_MAX_OF_PART);

	if (says(ratio, "hashed") && !strcmp(subject->name, "[anon]"))
		return LATE_NAME_NOISE;
	if (!says(ratio, "tail"))
		return 0;
	model = hypot(
		model,
		first_uses *
			fmax(relative_noise(run->figures[MEASURE_DATA_SIZE]),
			     0));
	if (subject == run)
		return model;
	/* One model serves all, so no part is much surer than the whole. */
	model = fmax(
		model,
		fmin(relative_noise(&run->figures[MEASURE_MISS_RATIO][cache]),
		     MODEL_NOISE_MAX_OF_PART));
	return hypot(model, FIRST_USER_NOISE * first_uses);
}

void widen_miss_noise(const struct profile *profile, struct subject *subject,
		      size_t cache)
{
	const struct figure *total =
		profile->subjects[SUBJECT_RUN].all->figures[MEASURE_ACCESSES];
	struct figure *misses = &subject->figures[MEASURE_MISSES][cache];
	struct figure *ratio = &subject->figures[MEASURE_MISS_RATIO][cache];
	double luck = relative_noise(subject->figures[MEASURE_SHARE]);
	double method = hypot(method_noise(profile, subject, cache),
			      says(total, "estimated") ? TIMED_MIX_NOISE : 0);

	widen(misses, method);
	widen(ratio, method);
	/*
	 * The draws of a subject that few windows met agree by chance, so its
	 * misses are no surer than its accesses, nor its ratio than one window.
	 */
	widen(misses, relative_noise(subject->figures[MEASURE_ACCESSES]));
	widen(ratio, luck);
	ratio->noise = hypot(ratio->noise, luck * luck);
	/* First uses are a count, so their ratio is as unsure as the total. */
	widen(ratio, relative_noise(total) * first_use_share(profile, cache));
}
