// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "check.h"
#include "control.h"
#include "keys.h"

struct listing {
	struct key *keys;
	int count;
};

void share_key(struct network *net, int key)
{
	give_key(net->a, key);
	give_key(net->b, key);
}

int try_key(struct host *host, int command, int key)
{
	struct request request;

	start_command(&request, command, 0);
	put_secret(&request, key);
	return send_command(host, &request, NULL, NULL);
}

void delete_key(struct host *host, int key)
{
	require(try_key(host, SRD_CMD_KEY_DEL, key) == 0);
}

static void note_key(const struct nlmsghdr *reply, void *context)
{
	struct listing *listing = context;
	struct key *key = &listing->keys[listing->count++];

	require(listing->count <= MOST_KEYS);
	memcpy(key->fingerprint, attribute(reply, SRD_A_KEY_FINGERPRINT), SRD_FINGERPRINT_SIZE);
	key->peers = number_in(reply, SRD_A_KEY_PEERS);
	snprintf(key->driver, sizeof(key->driver), "%s",
		 (const char *)attribute(reply, SRD_A_KEY_DRIVER));
}

int keys_of(struct host *host, struct key keys[MOST_KEYS])
{
	struct listing listing = { keys };

	dump_all(host, SRD_CMD_KEY_GET, note_key, &listing);
	return listing.count;
}

bool all_peers_use_newest_key(struct host *host)
{
	struct key keys[MOST_KEYS];
	int count = keys_of(host, keys);

	return count && keys[count - 1].peers == counter(host, "peers");
}

void rotate_key(struct network *net, int old)
{
	share_key(net, old + 1);
	wait_until(all_peers_use_newest_key(net->a) && all_peers_use_newest_key(net->b));
	delete_key(net->a, old);
	delete_key(net->b, old);
}
