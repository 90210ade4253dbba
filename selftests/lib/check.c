// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "check.h"

void fail_at(const char *file, int line, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fprintf(stderr, "# %s:%d: ", file, line);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
	va_end(arguments);
	abort();
}

long must_at(const char *file, int line, const char *call, long value)
{
	if (value < 0)
		fail_at(file, line, "%s: %s", call, strerror(errno));
	return value;
}

void keep_waiting(const char *file, int line, const char *condition, int64_t start)
{
	if (now() - start > DEADLINE)
		fail_at(file, line, "never became true: %s", condition);
	pause_for(2 * MS);
}

int scaled(int count)
{
	return getenv("KSFT_MACHINE_SLOW") ? count / 10 : count;
}

long from_environment(const char *name, long otherwise)
{
	const char *text = getenv(name);

	return text && *text ? atol(text) : otherwise;
}

int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

void pause_for(int64_t time)
{
	struct timespec left = { time / SECOND, time % SECOND };

	while (nanosleep(&left, &left))
		require(errno == EINTR);
}
