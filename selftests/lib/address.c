// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "address.h"
#include "check.h"

union address wildcard(int family, int port)
{
	union address made = { .v6.sin6_family = family };

	return with_port(made, port);
}

union address address(const char *text, int port)
{
	union address made = wildcard(strchr(text, ':') ? AF_INET6 : AF_INET, port);

	if (made.any.sa_family == AF_INET)
		require(inet_pton(AF_INET, text, &made.v4.sin_addr) == 1);
	else
		require(inet_pton(AF_INET6, text, &made.v6.sin6_addr) == 1);
	return made;
}

union address subnet_address(int family, int subnet, int host)
{
	char text[INET6_ADDRSTRLEN];

	snprintf(text, sizeof(text), family == AF_INET ? "10.0.%d.%d" : "fd00:%d::%d",
		 subnet, host);
	return address(text, 0);
}

/* Both families keep the port in the same place. */
union address with_port(union address address, int port)
{
	address.v6.sin6_port = htons(port);
	return address;
}

int port_of(union address address)
{
	return ntohs(address.v6.sin6_port);
}

socklen_t address_size(union address address)
{
	return address.any.sa_family == AF_INET ? sizeof(address.v4) : sizeof(address.v6);
}

static void describe(union address address, char *text, size_t size)
{
	char ip[INET6_ADDRSTRLEN];

	if (address.any.sa_family == AF_INET)
		snprintf(text, size, "%s:%d", inet_ntoa(address.v4.sin_addr), port_of(address));
	else if (address.any.sa_family == AF_INET6)
		snprintf(text, size, "[%s%%%u]:%d",
			 inet_ntop(AF_INET6, &address.v6.sin6_addr, ip, sizeof(ip)),
			 address.v6.sin6_scope_id, port_of(address));
	else
		snprintf(text, size, "family %d", address.any.sa_family);
}

bool same_address(union address seen, union address expected)
{
	char seen_text[80], expected_text[80];

	describe(seen, seen_text, sizeof(seen_text));
	describe(expected, expected_text, sizeof(expected_text));
	if (!strcmp(seen_text, expected_text))
		return true;
	fprintf(stderr, "# saw %s instead of %s\n", seen_text, expected_text);
	return false;
}
