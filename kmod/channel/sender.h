/* SPDX-License-Identifier: GPL-2.0 */
/* The sending half of a channel. All of it is under the peer's lock. */
#ifndef SRD_CHANNEL_SENDER_H
#define SRD_CHANNEL_SENDER_H

#include <linux/rbtree.h>

#include "channel/message.h"

/* Messages with bytes left to send, by their state. */
struct srd_lane {
	struct list_head cleared;
	struct list_head parked;
	struct list_head waiting;
};

/* Short messages have a lane of their own, so that they can pass long ones. */
enum { SRD_LANE_SHORT, SRD_LANE_LONG, SRD_LANES };

struct srd_sender {
	struct srd_source source;
	struct srd_lane lanes[SRD_LANES];
	u32 short_lead;			/* bytes since the long lane's last turn */
	u32 unfinished;			/* messages */
	struct list_head started;	/* unfinished messages that have a number, in order */
	u64 progress_at;

	struct rb_node flow_node;	/* empty unless a flow is open */
	u64 flow;
	u32 next_number;

	/* Flow control */
	u64 allowance;			/* room that may be taken without asking */
	u64 next_allowance;
	struct srd_message *asking;	/* its first packet is out to see if there is room */
	bool blocked;
	u32 retry_wait;
	u64 retry_at;
	u64 resumed_at;			/* a packet number: rejections below it are out of date */
};

void srd_sender_init(struct srd_channel *channel);
void srd_sender_enqueue(struct srd_channel *channel, struct srd_message *message);
void srd_sender_fail(struct srd_channel *channel, int error);
void srd_sender_close_flow(struct srd_channel *channel);
u64 srd_sender_check(struct srd_channel *channel);

/* Between sender.c, which sends, and outcome.c, which hears what came of it */
#define SRD_UNLIMITED	(U64_MAX / 4)

static inline struct srd_lane *srd_sender_lane(struct srd_sender *sender,
					       const struct srd_message *message)
{
	return &sender->lanes[message->length > SZ_16K ? SRD_LANE_LONG : SRD_LANE_SHORT];
}

struct srd_channel *srd_sender_find(struct srd_peer *peer, u64 flow);

#endif /* SRD_CHANNEL_SENDER_H */
