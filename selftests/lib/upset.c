// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "control.h"
#include "keys.h"
#include "machine.h"
#include "ordinary.h"
#include "peer.h"
#include "topology.h"
#include "upset.h"

static void nothing(struct side *side)
{
}

static void lower_link(struct side *side)
{
	link_down(side->link);
}

static void raise_link(struct side *side)
{
	link_up(side->link);
}

static void delete_link(struct side *side)
{
	link_delete(side->link);
}

/* Each end gets the address that it had. */
static void add_link(struct side *side)
{
	struct link *first = side->link, *second = side->other->link;
	int family = side->mixture->family;

	if (first < second)
		link_add(first, first->host, second, second->host, family, 0);
	else
		link_add(second, second->host, first, first->host, family, 0);
}

static void delete_address(struct side *side)
{
	address_delete(side->link);
}

static void add_address(struct side *side)
{
	address_add(side->link->host, side->link->index, side->link->address);
}

static void delete_route(struct side *side)
{
	link_delete_route(side->link);
}

static void add_route(struct side *side)
{
	link_add_route(side->link);
}

static void stop_cpu(struct side *side)
{
	second_cpu_set_online(false);
}

static void start_cpu(struct side *side)
{
	second_cpu_set_online(true);
}

/* The other side hears no goodbye, and goes on sending into the namespace as it dies. */
static void delete_host(struct side *side)
{
	link_block(side->other->link);
	mixed_delete_host(side);
}

static void replace_host(struct side *side)
{
	wait_until(!link_exists(side->other->link));
	mixed_add_host(side);
	add_link(side);
	mixed_open(side);
}

static void block(struct side *side)
{
	link_block(side->link);
}

static void unblock(struct side *side)
{
	link_unblock(side->link);
}

/* The other side is not told: its large packets just vanish. */
static void lower_mtu(struct side *side)
{
	link_set(side->link, IFLA_MTU, 1280);
}

static void raise_mtu(struct side *side)
{
	link_set(side->link, IFLA_MTU, 1500);
}

static void stop_reading(struct side *side)
{
	mixed_set_reading(side, false);
}

static void start_reading(struct side *side)
{
	mixed_set_reading(side, true);
}

static void flush_peers(struct side *side)
{
	require(try_flush(side->link->host, NULL) == 0);
}

static void change_settings(struct side *side)
{
	configure(side->link->host, "congestion", random() % (BOTH + 1));
	configure(side->link->host, "paths", 1 + random() % MOST_PATHS);
}

static void add_key(struct side *side)
{
	give_key(side->link->host, side->mixture->key + 1);
}

static void finish_rotation(struct side *side)
{
	int old = side->mixture->key++;

	give_key(side->other->link->host, old + 1);
	delete_key(side->link->host, old);
	delete_key(side->other->link->host, old);
}

static void switch_mode_off(struct side *side)
{
	configure(side->link->host, "transparent", CARRY_NOTHING);
}

static void switch_mode_on(struct side *side)
{
	configure(side->link->host, "transparent", CARRY_ORDERED_UDP);
}

const struct upset upsets[] = {
	[LINK_DOWN] = { "link down", lower_link, raise_link },
	[LINK_DELETED] = { "link deleted", delete_link, add_link },
	[ADDRESS_DELETED] = { "address deleted", delete_address, add_address },
	[ROUTE_DELETED] = { "route deleted", delete_route, add_route },
	[CPU_OFFLINE] = { "CPU offline", stop_cpu, start_cpu },
	[HOST_DELETED] = { "host deleted", delete_host, replace_host },
	[SILENCE] = { "silence", block, unblock },
	[SMALL_MTU] = { "small MTU", lower_mtu, raise_mtu },
	[READER_ASLEEP] = { "reader asleep", stop_reading, start_reading },
	[SOCKETS_CLOSED] = { "sockets closed", mixed_close, mixed_open },
	[CANCELLED] = { "messages cancelled", mixed_cancel, nothing },
	[PEERS_FLUSHED] = { "peers flushed", flush_peers, nothing },
	[SETTINGS_CHANGED] = { "settings changed", change_settings, nothing },
	[KEY_ROTATED] = { "key rotated", add_key, finish_rotation },
	[MODE_OFF] = { "transparent mode off", switch_mode_off, switch_mode_on },
};

bool upset_applies(enum upset_kind kind, const struct mixture *mixture)
{
	return (kind != KEY_ROTATED || mixture->key) && (kind != MODE_OFF || mixture->transparent);
}
