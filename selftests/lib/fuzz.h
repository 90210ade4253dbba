/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded chance, and the loop that the fuzzers share.
 *
 * FUZZ_SEED picks the inputs. FUZZ_SECONDS makes a program run for that long, in all its cases.
 */
#ifndef SELFTESTS_FUZZ_H
#define SELFTESTS_FUZZ_H

#include "network.h"

struct campaign {
	void (*step)(void);
	int inputs;		/* how many make a quick run */
	int cases;		/* in the program, which share FUZZ_SECONDS */
	const char *goals;	/* counters that must grow on host a or b, between spaces */
};

/* Gives the calling thread a sequence of its own, which follows from the seed and @stream. */
void fuzz_seed(int stream);
/* Counts one input, from any thread. */
void fuzz_count(void);
/* Repeats the step for its inputs or its time, and then until the goals are reached. */
void fuzz_run(const struct network *net, struct campaign campaign);
/* For the harness, in seconds. */
int fuzz_time_limit(void);

uint64_t any_number(void);
uint32_t any_below(uint32_t limit);
/* From 0 to @most, with each order of magnitude as likely as another. */
uint32_t any_size(uint32_t most);
/* Mostly at or beside a power of two. */
uint64_t any_edge(void);
/* Mostly @value or close to it, and now and then anything. */
uint64_t any_near(uint64_t value);
void any_bytes(void *bytes, size_t size);
/* Changes a few of the bytes. */
void scramble(void *bytes, size_t size);

static inline bool one_in(uint32_t count)
{
	return !any_below(count);
}

#define CHOICES(...)	((int64_t[]){ __VA_ARGS__ })
#define ANY_OF(...)	(CHOICES(__VA_ARGS__)[any_below(sizeof(CHOICES(__VA_ARGS__)) / 8)])

#endif
