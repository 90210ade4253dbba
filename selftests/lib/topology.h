/* SPDX-License-Identifier: GPL-2.0 */
/* Networks with several ways from host a to host b, and traffic to keep them busy.
 *
 * They have as few hosts as will do: on the debug kernel each costs a second.
 */
#ifndef SELFTESTS_TOPOLOGY_H
#define SELFTESTS_TOPOLOGY_H

#include "check.h"
#include "network.h"

#define MOST_WAYS	4

/* Parallel links. Host a's packets go in at @near and come out at @far. */
struct ways {
	struct link near[MOST_WAYS], far[MOST_WAYS];
	/* With spines: where host a's packets enter the switch. */
	struct link entry;
};

/* Host a, a switch, @count links that stand for spines, and host b. */
struct ways network_spines(struct network *net, int family, int count);
/* Host a has two links to host b, and a route to b's address through the first. */
struct ways network_two_links(struct network *net, int family);
/* Both hosts bond the two links between them. */
struct ways network_bonded(struct network *net, int family);
/* Gives the switch of network_spines() another host that can reach b. */
struct host *network_add_sender(struct network *net, const struct ways *spines);

/* route_add(), through the addresses of these links. */
void route_replace(struct host *host, union address to, const struct link *gateways, int count);
void address_delete(const struct link *link);

/* Sends messages from a to b, and checks that each arrives once. */
void exchange(struct network *net, int count, int size);

/* Paths and MTUs are probed only while there is traffic. */
#define exchange_until(net, count, size, condition) \
	wait_until((exchange(net, count, size), (condition)))

#endif
