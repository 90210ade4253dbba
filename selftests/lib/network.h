/* SPDX-License-Identifier: GPL-2.0 */
/* The networks that tests run on. */
#ifndef SELFTESTS_NETWORK_H
#define SELFTESTS_NETWORK_H

#include "ancillary.h"
#include "check.h"
#include "link.h"

#define PORT	7000
#define SPINES	8
#define HALF_SENT_SIZE	(20 * KIB)

/* Host a sends to host b. */
struct network {
	int family;
	struct host *a, *b;
	struct link a_link, b_link;
	int tx;			/* on a, unbound */
	int rx;			/* on b, bound to @to */
	union address to;	/* b's address and PORT */
	union address nobody;	/* a port of b with no socket */
	/* Fabrics only: each spine's links towards a and towards b. */
	struct link spine_a[SPINES], spine_b[SPINES];
};

/* Another socket that host a can send to. */
struct receiver {
	struct link a_link, link;
	int fd;
	union address address;
};

/* One link. */
void network_direct(struct network *net, int family);
/* Two leaves, with the spines between them. */
void network_fabric(struct network *net, int family);
struct receiver network_add_host(struct network *net);
struct receiver network_add_socket(struct network *net);
/* Until network_resume(), nothing reaches b, and a does not give up. */
void network_stall(struct network *net);
void network_resume(struct network *net);
/* After a first contact, b loses the last packet of each send_marked_end() until it resumes. */
void network_hold_marked(struct network *net);
/* Holds message 0 in that way. Its HALF_SENT_SIZE bytes take all of b's receive buffer. */
void network_half_send(struct network *net, struct ancillary extra);
/* A new host, with a new socket, takes the place of the old one, which says no goodbye. */
void network_restart_a(struct network *net);
void network_restart_b(struct network *net);

#endif
