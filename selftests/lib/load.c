// SPDX-License-Identifier: GPL-2.0
#include "check.h"
#include "load.h"
#include "message.h"
#include "socket.h"
#include "task.h"

#define BATCH	4

static struct network *loaded;
static struct task *task;
static atomic_bool stopping;
static atomic_int rounds;

static long run(long unused)
{
	union address back = deliver(loaded->tx, &loaded->to, loaded->rx, 100).from;

	for (; !stopping; rounds++) {
		int first = rounds * BATCH, size = rounds % 2 ? 100 : 4 * KIB;

		send_many(loaded->tx, &loaded->to, first, BATCH, size);
		send_many(loaded->rx, &back, first, BATCH, size);
		receive_many(loaded->rx, first, BATCH);
		receive_many(loaded->tx, first, BATCH);
	}
	wait_until(!unacknowledged(loaded->tx) && !unacknowledged(loaded->rx));
	return 0;
}

void load_start(struct network *net)
{
	loaded = net;
	task = task_start(run, 0);
	load_advance();
}

void load_advance(void)
{
	int target = rounds + 2;

	wait_until(rounds >= target);
}

void load_stop(void)
{
	load_advance();
	stopping = true;
	task_finish(task);
}
