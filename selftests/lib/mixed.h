/* SPDX-License-Identifier: GPL-2.0 */
/* Messages of all modes both ways, from other threads, that go on whatever befalls the network.
 *
 * Each is entered in the ledger. In transparent mode a TCP stream and UDP datagrams go with them.
 */
#ifndef SELFTESTS_MIXED_H
#define SELFTESTS_MIXED_H

#include "network.h"

struct mixture {
	int family;
	int key;		/* 0 for none */
	bool transparent;
	int64_t peer_timeout;
	unsigned int seed;
};

/* One of the two hosts. */
struct side {
	struct link *link;
	struct side *other;
	struct mixture *mixture;
};

/* Makes two hosts on one link, and returns them. */
struct side *mixed_start(struct mixture mixture);
/* Waits until traffic of every kind, sent after this call, has arrived. */
void mixed_advance(void);
/* Lets all messages finish, audits the ledger and deletes the hosts. */
void mixed_stop(void);

void mixed_set_reading(struct side *side, bool reading);
void mixed_cancel(struct side *side);
/* Closing first reads all that the side's sockets can still tell. */
void mixed_close(struct side *side);
void mixed_open(struct side *side);
/* Closes the side's sockets and deletes its host. The next gives it a new one, with no link. */
void mixed_delete_host(struct side *side);
void mixed_add_host(struct side *side);

#endif
