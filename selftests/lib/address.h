/* SPDX-License-Identifier: GPL-2.0 */
/* Socket addresses of either family, as values. */
#ifndef SELFTESTS_ADDRESS_H
#define SELFTESTS_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

union address address(const char *text, int port);
union address wildcard(int family, int port);
/* 10.0.SUBNET.HOST or fd00:SUBNET::HOST */
union address subnet_address(int family, int subnet, int host);
union address with_port(union address address, int port);
int port_of(union address address);
socklen_t address_size(union address address);
/* Compares the family, the address, the port and the scope, and logs a difference. */
bool same_address(union address seen, union address expected);

#endif
