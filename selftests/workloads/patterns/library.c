// SPDX-License-Identifier: GPL-2.0
double library_gather(const double *data, const int *index, long count)
{
	double sum = 0;

	for (long i = 0; i < count; i++)
		sum += data[index[i]];
	return sum;
}
