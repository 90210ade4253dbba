/* SPDX-License-Identifier: GPL-2.0 */
/* What a switch's port does to packets: it queues, marks, trims and drops them. */
#ifndef SELFTESTS_QUEUE_H
#define SELFTESTS_QUEUE_H

#include "link.h"

#define MBIT	1000000LL

/* For the packets that leave by a link. They stay in order, even when this changes. */
struct queue {
	int64_t delay;
	int64_t rate;	/* in bits per second; 0 for no limit */
	bool mark;	/* sets CE on every packet, and drops those that are Not-ECT */
};

void link_queue(const struct link *link, struct queue queue);
/* Holds everything for at least @time longer than the link's @queue would, then lets it go. */
void link_pause(const struct link *link, struct queue queue, int64_t time);

/* These act on what arrives, after the taps have seen it, until link_unblock(). */
void link_lose(const struct link *link, int percent);
/* Cuts large packets after 64 bytes of UDP payload. Only the IP header is corrected. */
void link_trim(const struct link *link, int percent);
/* Drops the grants of credit that carry no ack. */
void link_block_grants(const struct link *link);

/* Packets then cannot overtake each other on another CPU, and a stall stops all hosts alike. */
void stay_on_one_cpu(void);

#endif
