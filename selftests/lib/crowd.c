// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "check.h"
#include "crowd.h"

#include <linux/rtnetlink.h>

#define CROWD_PREFIX	0x0a400000
#define CROWD_BITS	10

static union address in_prefix(int offset, int port)
{
	union address address = wildcard(AF_INET, port);

	address.v4.sin_addr.s_addr = htonl(CROWD_PREFIX + offset);
	return address;
}

/* With no @gateway, the addresses are the host's own. */
static void add_route(struct host *host, const struct link *gateway)
{
	struct rtmsg head = {
		.rtm_family = AF_INET,
		.rtm_dst_len = CROWD_BITS,
		.rtm_table = gateway ? RT_TABLE_MAIN : RT_TABLE_LOCAL,
		.rtm_protocol = RTPROT_STATIC,
		.rtm_scope = gateway ? RT_SCOPE_UNIVERSE : RT_SCOPE_HOST,
		.rtm_type = gateway ? RTN_UNICAST : RTN_LOCAL,
	};
	struct request request;

	request_start(&request, RTM_NEWROUTE, NLM_F_CREATE, &head, sizeof(head));
	put_ip(&request, RTA_DST, in_prefix(0, 0));
	if (gateway)
		put_ip(&request, RTA_GATEWAY, gateway->address);
	else
		request_put_u32(&request, RTA_OIF, 1);
	host_change(host, &request);
}

void crowd_add(const struct link *own, const struct link *other)
{
	add_route(own->host, NULL);
	add_route(other->host, own);
}

union address crowd_address(int member, int port)
{
	return in_prefix(member + 1, port);
}

long kernel_memory(void)
{
	FILE *file = fopen("/proc/meminfo", "re");
	long total = 0, kib;
	char line[128];

	require(file);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "SUnreclaim: %ld", &kib) == 1 ||
		    sscanf(line, "VmallocUsed: %ld", &kib) == 1 ||
		    sscanf(line, "Percpu: %ld", &kib) == 1)
			total += kib * KIB;
	fclose(file);
	return total;
}
