/* SPDX-License-Identifier: GPL-2.0 */
/* Failing and waiting. Unlike the harness's assertions, these work in any function or thread. */
#ifndef SELFTESTS_CHECK_H
#define SELFTESTS_CHECK_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

#define KIB		1024
#define MIB		(1024 * KIB)

/* Times are in nanoseconds. */
#define MS		1000000LL
#define SECOND		(1000 * MS)
/* For what must happen. It is long because emulated guests stall. */
#define DEADLINE	(30 * SECOND)
/* For what must not happen. A stall can hide a bug here, but cannot fail a test. */
#define QUIET		(200 * MS)

_Noreturn void fail_at(const char *file, int line, const char *format, ...);
long must_at(const char *file, int line, const char *call, long value);
void keep_waiting(const char *file, int line, const char *condition, int64_t start);

#define fail(...)		fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define require(condition)	((condition) ? (void)0 : fail("not true: %s", #condition))
/* The value of a system call that has to succeed. */
#define must(call)		must_at(__FILE__, __LINE__, #call, call)

#define wait_until(condition) do {						\
	int64_t wait_start = now();						\
										\
	while (!(condition))							\
		keep_waiting(__FILE__, __LINE__, #condition, wait_start);	\
} while (0)

/* A system call's value, or minus its error. */
static inline long result(long value)
{
	return value < 0 ? -errno : value;
}

/* How often to repeat something: a tenth as often under KSFT_MACHINE_SLOW. */
int scaled(int count);

/* The number in an environment variable, unless that is unset or empty. */
long from_environment(const char *name, long otherwise);

int64_t now(void);
void pause_for(int64_t time);

#endif
