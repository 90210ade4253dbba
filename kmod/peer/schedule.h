/* SPDX-License-Identifier: GPL-2.0 */
/* Decides what goes to a peer next, and when. */
#ifndef SRD_PEER_SCHEDULE_H
#define SRD_PEER_SCHEDULE_H

#include "peer/peer.h"

void srd_schedule_push(struct srd_peer *peer);
void srd_schedule_rank(struct srd_peer *peer, struct srd_source *source);

static inline void srd_source_wake(struct srd_peer *peer, struct srd_source *source)
{
	if (!list_empty(&source->node))
		return;
	list_add_tail(&source->node, &peer->sources);
	if (unlikely(source->priority))
		srd_schedule_rank(peer, source);
	peer->unsent += source->unsent;
	source->spent = 0;
}

static inline void srd_source_sleep(struct srd_peer *peer, struct srd_source *source)
{
	if (list_empty(&source->node))
		return;
	list_del_init(&source->node);
	if (unlikely(source->priority))
		list_del(&source->urgent_node);
	peer->unsent -= source->unsent;
}

static inline void srd_source_adjust(struct srd_peer *peer, struct srd_source *source, s32 bytes)
{
	source->unsent += bytes;
	if (!list_empty(&source->node))
		peer->unsent += bytes;
}

#endif /* SRD_PEER_SCHEDULE_H */
