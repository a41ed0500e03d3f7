// SPDX-License-Identifier: GPL-2.0
/* Power iteration on a CSR matrix of SIZE rows: a band, and some far entries. */
#include "kernel.h"

#define MIN_ROW 4
#define MAX_ROW 28
#define BAND 2000
#define ITERATIONS_A_PASS 4

struct matrix {
	long rows;
	long *start;
	int *column;
	double *value;
};

static void generate(struct matrix *m)
{
	long entry = 0;

	m->start = zeroed(m->rows + 1, sizeof(*m->start));
	m->column = zeroed(m->rows * MAX_ROW, sizeof(*m->column));
	m->value = zeroed(m->rows * MAX_ROW, sizeof(*m->value));
	for (long row = 0; row < m->rows; row++) {
		long length = MIN_ROW + random32() % (MAX_ROW - MIN_ROW + 1);

		for (long i = 0; i < length; i++, entry++) {
			long reach = random32() % 10 ? BAND : m->rows;

			m->column[entry] = (row + random32() % reach) % m->rows;
			m->value[entry] = 2 * uniform() / length;
		}
		m->start[row + 1] = entry;
	}
}

static void spmv(const struct matrix *m, const double *x, double *y)
{
	for (long row = 0; row < m->rows; row++) {
		double sum = 0;

		for (long i = m->start[row]; i < m->start[row + 1]; i++)
			sum += m->value[i] * x[m->column[i]];
		y[row] = sum;
	}
}

int main(int argc, char **argv)
{
	struct matrix m = { .rows = number(argc, argv, 1) };
	long iterations = ITERATIONS_A_PASS * number(argc, argv, 2);
	double *x = zeroed(m.rows, sizeof(*x));
	double *y = zeroed(m.rows, sizeof(*y));

	generate(&m);
	for (long row = 0; row < m.rows; row++)
		x[row] = 1;
	for (long i = 0; i < iterations; i += 2) {
		spmv(&m, x, y);
		spmv(&m, y, x);
	}
	printf("%g\n", x[m.rows / 2]);
	free(m.start);
	free(m.column);
	free(m.value);
	free(x);
	free(y);
	return 0;
}
