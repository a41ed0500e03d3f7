// SPDX-License-Identifier: GPL-2.0
/* A library, with -DLIBRARY, and its user: both see one address for a function. */
#include <dlfcn.h>
#include <stdio.h>

typedef int reader(const int *numbers);

reader exported, aliased, replaced, call_replaced;
reader *own_exported(void);
reader *own_aliased(void);

#ifdef LIBRARY

/* Its address is taken without the loader's help. */
static int local(const int *numbers)
{
	return numbers[1] + numbers[2];
}

reader aliased __attribute__((alias("local")));

int exported(const int *numbers)
{
	return numbers[0] * numbers[2];
}

int replaced(const int *numbers)
{
	return numbers[0];
}

int call_replaced(const int *numbers)
{
	return replaced(numbers);
}

reader *own_exported(void)
{
	return exported;
}

reader *own_aliased(void)
{
	return local;
}

#else

int replaced(const int *numbers)
{
	return numbers[3];
}

int main(void)
{
	static const int numbers[] = { 2, 3, 5, 7 };
	reader *found = dlsym(RTLD_DEFAULT, "aliased");
	Dl_info place;

	printf("equal %d %d %d, replaced %d\n", own_exported() == exported,
	       dlsym(RTLD_DEFAULT, "exported") == exported,
	       own_aliased() == found, call_replaced(numbers));
	printf("%d %d %s\n", exported(numbers), found(numbers),
	       dladdr(dlsym(RTLD_DEFAULT, "own_aliased"), &place) ?
		       place.dli_sname :
		       "nowhere");
	return 0;
}

#endif
