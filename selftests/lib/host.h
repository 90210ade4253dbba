/* SPDX-License-Identifier: GPL-2.0 */
/* A host is a network namespace that only descriptors hold, so it ends with the test. */
#ifndef SELFTESTS_HOST_H
#define SELFTESTS_HOST_H

#include "address.h"
#include "netlink.h"

struct host {
	int namespace;
	int rtnetlink;
};

struct host *host_new(void);
/* A host that forwards, and picks among equal routes by addresses and ports. */
struct host *switch_new(void);
/* The namespace that the test was started in. Send nothing there. */
struct host *host_initial(void);
/* The namespace goes once its sockets are closed too. */
void host_delete(struct host *host);
/* Moves the calling thread there. */
void host_enter(struct host *host);
/* Returns a descriptor or minus the error. */
int host_socket(struct host *host, int family, int type, int protocol);
/* The name is a path below /proc/sys/net. */
void host_sysctl(struct host *host, const char *name, const char *value);
/* Sends an rtnetlink request that has to succeed. */
void host_change(struct host *host, struct request *request);
bool host_udp_port_taken(struct host *host, int port);

void put_ip(struct request *request, int type, union address address);
int prefix_length(union address address);
void address_add(struct host *host, int link, union address address);
/* A route to the subnet of @to, through any of @count gateways. It replaces any other. */
void route_add(struct host *host, union address to, const union address *gateways, int count);
/* Makes every destination unreachable for packets with this mark. */
void route_forbid_mark(struct host *host, int family, int mark);

#endif
