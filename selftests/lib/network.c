// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "check.h"
#include "control.h"
#include "message.h"
#include "network.h"
#include "socket.h"

static void open_sockets(struct network *net)
{
	net->to = with_port(net->b_link.address, PORT);
	net->nobody = with_port(net->to, PORT - 1);
	net->tx = srd_open(net->a);
	net->rx = srd_bound(net->b, net->to);
}

void network_direct(struct network *net, int family)
{
	*net = (struct network){ .family = family, .a = host_new(), .b = host_new() };
	link_add(&net->a_link, net->a, &net->b_link, net->b, family, 0);
	open_sockets(net);
}

/* Joins a host to the spines, by a leaf. The host is in subnet @side, and the other in @far. */
static void add_side(int family, struct host *host, struct link *host_link, struct host **spines,
		     struct link *spine_links, int side, int far)
{
	union address far_subnet = subnet_address(family, far, 0), hops[SPINES];
	struct host *leaf = switch_new();
	struct link leaf_link;

	link_add(&leaf_link, leaf, host_link, host, family, side);
	link_set(host_link, IFLA_GSO_MAX_SEGS, 1);
	route_add(host, far_subnet, &leaf_link.address, 1);
	for (int i = 0; i < SPINES; i++) {
		link_add(&leaf_link, leaf, &spine_links[i], spines[i], family, 10 * side + i);
		route_add(spines[i], host_link->address, &leaf_link.address, 1);
		hops[i] = spine_links[i].address;
	}
	route_add(leaf, far_subnet, hops, SPINES);
}

void network_fabric(struct network *net, int family)
{
	struct host *spines[SPINES];

	*net = (struct network){ .family = family, .a = host_new(), .b = host_new() };
	for (int i = 0; i < SPINES; i++)
		spines[i] = switch_new();
	add_side(family, net->a, &net->a_link, spines, net->spine_a, 1, 2);
	add_side(family, net->b, &net->b_link, spines, net->spine_b, 2, 1);
	open_sockets(net);
}

struct receiver network_add_host(struct network *net)
{
	static int subnet = 100;
	struct receiver added;

	link_add(&added.a_link, net->a, &added.link, host_new(), net->family, subnet++);
	added.address = with_port(added.link.address, PORT);
	added.fd = srd_bound(added.link.host, added.address);
	return added;
}

struct receiver network_add_socket(struct network *net)
{
	struct receiver added = { .a_link = net->a_link, .link = net->b_link };

	added.fd = srd_bound(net->b, net->b_link.address);
	added.address = local_address(added.fd);
	return added;
}

void network_stall(struct network *net)
{
	configure(net->a, "peer-timeout", 2 * DEADLINE);
	link_block(&net->b_link);
}

void network_resume(struct network *net)
{
	link_unblock(&net->b_link);
}

void network_hold_marked(struct network *net)
{
	link_set(&net->a_link, IFLA_GSO_MAX_SEGS, 1);
	configure(net->a, "peer-timeout", 2 * DEADLINE);
	configure(net->b, "peer-timeout", 2 * DEADLINE);
	deliver(net->tx, &net->to, net->rx, 100);
	link_block_marked(&net->b_link);
}

void network_half_send(struct network *net, struct ancillary extra)
{
	set_receive_buffer(net->rx, HALF_SENT_SIZE);
	network_hold_marked(net);
	send_marked_end(net->tx, &net->to, 0, HALF_SENT_SIZE, extra);
	wait_until(counter(net->b, "rx_packets") >= 10);
}

/* The socket comes first, so that no packet finds the new host's port shut. */
static void restart(struct host **host, struct link *link, int *fd)
{
	union address old = local_address(*fd);
	struct host *fresh = host_new();
	int fresh_fd = srd_bound(fresh, wildcard(old.any.sa_family, port_of(old)));

	link_move(link, fresh);
	close(*fd);
	host_delete(*host);
	*host = fresh;
	*fd = fresh_fd;
}

void network_restart_a(struct network *net)
{
	restart(&net->a, &net->a_link, &net->tx);
	link_wait_for_carrier(&net->b_link);
}

void network_restart_b(struct network *net)
{
	restart(&net->b, &net->b_link, &net->rx);
	link_wait_for_carrier(&net->a_link);
}
