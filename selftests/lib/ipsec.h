/* SPDX-License-Identifier: GPL-2.0 */
/* IPsec between two hosts: ESP in transport mode, with a fixed key. */
#ifndef SELFTESTS_IPSEC_H
#define SELFTESTS_IPSEC_H

#include "network.h"

#include <linux/xfrm.h>

/* A policy alone. @direction is XFRM_POLICY_IN or XFRM_POLICY_OUT. */
void ipsec_require(struct host *host, int direction, union address from, union address to,
		   int protocol);
/* All of that protocol between a and b then goes in ESP, both ways. */
void ipsec_protect(struct network *net, int protocol);
/* The same with ESP inside UDP, as for passing NAT. IPv4 only. */
void ipsec_protect_in_udp(struct network *net, int protocol);

#endif
