/* SPDX-License-Identifier: GPL-2.0 */
/* The keys of the hosts that send to this one, each derived when its first packet comes. */
#ifndef SRD_CIPHER_SENDERS_H
#define SRD_CIPHER_SENDERS_H

#include <linux/rhashtable-types.h>
#include <linux/workqueue.h>

#include "cipher/unseal.h"

struct srd_keyring;

/* Part of a keyring. */
struct srd_senders {
	struct rhashtable by_label;	/* changed under the keyring's mutex, read under RCU */
	struct list_head all;		/* under that mutex; oldest first */
	/* Setting a key may sleep, so packets wait here for @derive. */
	spinlock_t lock;		/* guards the next two */
	struct list_head parked;
	u32 parked_bytes;
	struct work_struct derive;
};

int srd_senders_init(struct srd_senders *senders);
void srd_senders_exit(struct srd_senders *senders);
struct srd_cipher *srd_senders_find(struct srd_senders *senders, const struct srd_label *label);
bool srd_senders_park(struct srd_senders *senders, const struct srd_sealed *sealed);
void srd_senders_expire(struct srd_keyring *ring, struct list_head *retired);

#endif /* SRD_CIPHER_SENDERS_H */
