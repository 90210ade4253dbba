// SPDX-License-Identifier: GPL-2.0
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "fuzz.h"
#include "snapshot.h"

/* How long a run may go on for the sake of its goals. */
#define OVERTIME	(4 * DEADLINE)

static __thread uint64_t state;
static atomic_long inputs;

static uint64_t seed(void)
{
	return from_environment("FUZZ_SEED", 1);
}

static int64_t duration(void)
{
	return from_environment("FUZZ_SECONDS", 0) * SECOND;
}

void fuzz_seed(int stream)
{
	state = seed() << 8 | stream;
	state = any_number();
}

void fuzz_count(void)
{
	inputs++;
}

int fuzz_time_limit(void)
{
	return (duration() + 2 * OVERTIME) / SECOND;
}

/* Lists the counters that are 0 on both hosts: those among @wanted, or else all. */
static int list_unreached(const struct network *net, const char *wanted, char *list)
{
	struct snapshot a, b;
	int count = 0, known = 0;

	snapshot_take(&a, net->a);
	snapshot_take(&b, net->b);
	for (int i = 0; i < a.count; i++) {
		if (wanted && !is_among(a.rows[i].name, wanted))
			continue;
		known++;
		if (a.rows[i].value || b.rows[i].value)
			continue;
		list += sprintf(list, " %s", a.rows[i].name);
		count++;
	}
	/* A goal that is misspelt would never be missed. */
	for (const char *at = wanted; at; at = strchr(at + 1, ' '))
		require(known--);
	*list = '\0';
	return count;
}

void fuzz_run(const struct network *net, struct campaign campaign)
{
	int64_t start = now(), share = duration() / campaign.cases, end;
	char unreached[sizeof(struct snapshot)];

	fprintf(stderr, "# FUZZ_SEED=%lu\n", seed());
	while (inputs < scaled(campaign.inputs) || now() - start < share)
		campaign.step();

	end = now() + OVERTIME;
	while (list_unreached(net, campaign.goals, unreached)) {
		if (now() > end)
			fail("%ld inputs never reached:%s", inputs, unreached);
		for (long until = inputs + 50; inputs < until;)
			campaign.step();
	}

	fprintf(stderr, "# %ld inputs in %lld s\n", inputs, (now() - start) / SECOND);
	if (share && list_unreached(net, NULL, unreached))
		fprintf(stderr, "# counters that stayed at 0:%s\n", unreached);
}

uint64_t any_number(void)
{
	uint64_t mixed = state += 0x9e3779b97f4a7c15;

	for (int round = 0; round < 2; round++)
		mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
	return mixed ^ mixed >> 32;
}

uint32_t any_below(uint32_t limit)
{
	return (any_number() >> 32) * limit >> 32;
}

uint32_t any_size(uint32_t most)
{
	uint64_t limit = 2ULL << any_below(32 - __builtin_clz(most | 1));

	return any_number() % (limit > most ? most + 1ULL : limit);
}

uint64_t any_edge(void)
{
	uint64_t power = 1ULL << (one_in(2) ? any_below(64) : ANY_OF(0, 7, 8, 15, 16, 31, 32, 63));

	return one_in(8) ? any_number() : ANY_OF(power - 1, power, power + 1, -power, 0);
}

uint64_t any_near(uint64_t value)
{
	if (one_in(16))
		return one_in(2) ? any_edge() : value + any_edge();
	return one_in(2) ? value : value + ANY_OF(-1, 1) * any_size(70);
}

void any_bytes(void *bytes, size_t size)
{
	for (uint8_t *byte = bytes; size--; byte++)
		*byte = any_number();
}

void scramble(void *bytes, size_t size)
{
	for (int left = size ? 1 + any_size(3) : 0; left; left--) {
		uint8_t *byte = bytes + any_below(size);

		*byte = one_in(2) ? *byte ^ 1 << any_below(8) : any_edge();
	}
}
