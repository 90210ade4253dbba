/* SPDX-License-Identifier: GPL-2.0 */
/* A host's keys, numbered as for give_key(). */
#ifndef SELFTESTS_KEYS_H
#define SELFTESTS_KEYS_H

#include "network.h"

#include <linux/srd_netlink.h>

#define MOST_KEYS	4

struct key {
	uint8_t fingerprint[SRD_FINGERPRINT_SIZE];
	int peers;
	char driver[128];
};

void share_key(struct network *net, int key);
/* Takes SRD_CMD_KEY_ADD or SRD_CMD_KEY_DEL. Returns 0 or minus the error. */
int try_key(struct host *host, int command, int key);
void delete_key(struct host *host, int key);
/* Fills in @keys, oldest first, and returns how many there are. */
int keys_of(struct host *host, struct key keys[MOST_KEYS]);
bool all_peers_use_newest_key(struct host *host);
/* Moves both hosts from key @old to the next, by the steps in the manual. */
void rotate_key(struct network *net, int old);

#endif
