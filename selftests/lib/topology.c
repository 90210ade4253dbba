// SPDX-License-Identifier: GPL-2.0
#include "message.h"
#include "socket.h"
#include "topology.h"

#include <linux/if_bonding.h>
#include <linux/rtnetlink.h>

enum { A_SUBNET = 1, B_SUBNET, FIRST_WAY_SUBNET = 10, FIRST_SENDER_SUBNET = 50 };

void route_replace(struct host *host, union address to, const struct link *gateways, int count)
{
	union address hops[count];

	for (int i = 0; i < count; i++)
		hops[i] = gateways[i].address;
	route_add(host, to, hops, count);
}

void address_delete(const struct link *link)
{
	struct ifaddrmsg head = {
		.ifa_family = link->address.any.sa_family,
		.ifa_prefixlen = prefix_length(link->address),
		.ifa_index = link->index,
	};
	struct request request;

	request_start(&request, RTM_DELADDR, 0, &head, sizeof(head));
	put_ip(&request, IFA_LOCAL, link->address);
	host_change(link->host, &request);
}

static void add_hosts(struct network *net, int family)
{
	*net = (struct network){ .family = family, .a = host_new(), .b = host_new() };
}

static void add_sockets(struct network *net)
{
	net->to = with_port(net->b_link.address, PORT);
	net->tx = srd_open(net->a);
	net->rx = srd_bound(net->b, net->to);
}

static struct ways add_ways(int family, struct host *near, struct host *far, int count)
{
	struct ways ways = {};

	for (int i = 0; i < count; i++)
		link_add(&ways.near[i], near, &ways.far[i], far, family, FIRST_WAY_SUBNET + i);
	return ways;
}

/* In a subnet of its own, so that only a route decides the way there. */
static void address_b(struct network *net, const struct ways *ways)
{
	net->b_link = ways->far[0];
	net->b_link.address = subnet_address(net->family, B_SUBNET, 2);
	address_add(net->b, net->b_link.index, net->b_link.address);
	add_sockets(net);
}

/* Returns the switch's end of the link. */
static struct link plug_in(struct network *net, struct link *link, struct host *host,
			   struct host *leaf, int subnet)
{
	struct link port;

	link_add(&port, leaf, link, host, net->family, subnet);
	/* So that taps and faults see single packets. */
	link_set(link, IFLA_GSO_MAX_SEGS, 1);
	route_add(host, net->to, &port.address, 1);
	return port;
}

struct ways network_spines(struct network *net, int family, int count)
{
	struct host *leaf = switch_new();
	struct ways ways;

	add_hosts(net, family);
	ways = add_ways(family, leaf, net->b, count);
	address_b(net, &ways);
	ways.entry = plug_in(net, &net->a_link, net->a, leaf, A_SUBNET);
	route_replace(leaf, net->to, ways.far, count);
	route_replace(net->b, net->a_link.address, ways.near, count);
	return ways;
}

struct host *network_add_sender(struct network *net, const struct ways *spines)
{
	static int subnet = FIRST_SENDER_SUBNET;
	struct host *host = host_new();
	struct link link;

	plug_in(net, &link, host, spines->entry.host, subnet++);
	route_replace(net->b, link.address, spines->near, 1);
	return host;
}

struct ways network_two_links(struct network *net, int family)
{
	struct ways ways;

	add_hosts(net, family);
	ways = add_ways(family, net->a, net->b, 2);
	net->a_link = ways.near[0];
	address_b(net, &ways);
	route_replace(net->a, net->to, ways.far, 1);
	return ways;
}

static void set_flags(const struct link *link, int mask, int flags)
{
	struct ifinfomsg head = {
		.ifi_index = link->index,
		.ifi_flags = flags,
		.ifi_change = mask,
	};
	struct request request;

	request_start(&request, RTM_SETLINK, 0, &head, sizeof(head));
	host_change(link->host, &request);
}

static struct link add_bond(const struct link *members, union address address)
{
	struct link bond = { members->host, .index = 50, .name = "both", .address = address };
	uint8_t mode = BOND_MODE_XOR, policy = BOND_XMIT_POLICY_LAYER34;
	struct ifinfomsg head = { .ifi_index = bond.index };
	struct nlattr *info, *data;
	struct request request;

	request_start(&request, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, &head, sizeof(head));
	request_put_string(&request, IFLA_IFNAME, bond.name);
	info = nest_start(&request, IFLA_LINKINFO);
	request_put_string(&request, IFLA_INFO_KIND, "bond");
	data = nest_start(&request, IFLA_INFO_DATA);
	request_put(&request, IFLA_BOND_MODE, &mode, sizeof(mode));
	request_put(&request, IFLA_BOND_XMIT_HASH_POLICY, &policy, sizeof(policy));
	nest_end(&request, data);
	nest_end(&request, info);
	host_change(bond.host, &request);

	for (int i = 0; i < 2; i++) {
		set_flags(&members[i], IFF_UP, 0);
		link_set(&members[i], IFLA_MASTER, bond.index);
	}
	set_flags(&bond, IFF_UP | IFF_NOARP, IFF_UP | IFF_NOARP);
	address_add(bond.host, bond.index, address);
	return bond;
}

struct ways network_bonded(struct network *net, int family)
{
	struct ways ways;

	add_hosts(net, family);
	ways = add_ways(family, net->a, net->b, 2);
	net->a_link = add_bond(ways.near, subnet_address(family, A_SUBNET, 1));
	net->b_link = add_bond(ways.far, subnet_address(family, A_SUBNET, 2));
	add_sockets(net);
	return ways;
}

void exchange(struct network *net, int count, int size)
{
	/* Never the same number twice, so that a late duplicate shows. */
	static int first = 1 << 20;

	send_many(net->tx, &net->to, first, count, size);
	receive_many(net->rx, first, count);
	first += count;
}
