/* SPDX-License-Identifier: GPL-2.0 */
/* All of a host's counters and gauges at once, to show what did not happen. */
#ifndef SELFTESTS_SNAPSHOT_H
#define SELFTESTS_SNAPSHOT_H

#include "host.h"

struct snapshot {
	struct host *host;
	int count;
	struct {
		char name[32];
		uint64_t value;
	} rows[160];
};

/* Whether @word is one of @words, which have spaces between them. */
bool is_among(const char *word, const char *words);

void snapshot_take(struct snapshot *snapshot, struct host *host);
/*
 * Waits for counter @name to grow by @growth, and takes the snapshot again. Fails the test if
 * it grew by more, or if another changed that is not among the words of @others.
 */
void require_only(struct snapshot *snapshot, const char *name, int growth, const char *others);

#endif
