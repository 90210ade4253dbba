// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "host.h"

#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>

static struct host *host_here(void)
{
	struct host *host = malloc(sizeof(*host));

	require(host);
	host->namespace = must(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
	host->rtnetlink = must(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
	return host;
}

struct host *host_initial(void)
{
	static struct host *initial;

	if (!initial)
		initial = host_here();
	return initial;
}

void host_enter(struct host *host)
{
	must(setns(host->namespace, CLONE_NEWNET));
}

struct host *host_new(void)
{
	struct ifinfomsg loopback = { .ifi_index = 1, .ifi_flags = IFF_UP, .ifi_change = IFF_UP };
	struct host *initial = host_initial(), *host;
	struct request request;

	must(unshare(CLONE_NEWNET));
	host = host_here();
	host_enter(initial);

	request_start(&request, RTM_SETLINK, 0, &loopback, sizeof(loopback));
	host_change(host, &request);
	/* Links have the addresses that a test gives them, and no others. */
	host_sysctl(host, "ipv6/conf/default/addr_gen_mode", "1");
	host_sysctl(host, "ipv6/conf/default/accept_ra", "0");
	/* These two are inherited from the machine. */
	host_sysctl(host, "ipv4/conf/all/rp_filter", "0");
	host_sysctl(host, "ipv4/conf/default/rp_filter", "0");
	return host;
}

struct host *switch_new(void)
{
	struct host *host = host_new();

	host_sysctl(host, "ipv4/ip_forward", "1");
	host_sysctl(host, "ipv6/conf/all/forwarding", "1");
	/* Policy 1 would reuse the sender's skb->hash, and prove nothing about ports. */
	host_sysctl(host, "ipv4/fib_multipath_hash_fields", "0x37");
	host_sysctl(host, "ipv6/fib_multipath_hash_fields", "0x37");
	host_sysctl(host, "ipv4/fib_multipath_hash_policy", "3");
	host_sysctl(host, "ipv6/fib_multipath_hash_policy", "3");
	return host;
}

void host_delete(struct host *host)
{
	close(host->rtnetlink);
	close(host->namespace);
	free(host);
}

int host_socket(struct host *host, int family, int type, int protocol)
{
	int fd;

	host_enter(host);
	fd = result(socket(family, type, protocol));
	host_enter(host_initial());
	return fd;
}

void host_sysctl(struct host *host, const char *name, const char *value)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "/proc/sys/net/%s", name);
	host_enter(host);
	fd = must(open(path, O_WRONLY));
	must(write(fd, value, strlen(value)));
	close(fd);
	host_enter(host_initial());
}

void host_change(struct host *host, struct request *request)
{
	int error = request_send(host->rtnetlink, request, NULL, NULL);

	if (error)
		fail("rtnetlink request %d: %s", request->header.nlmsg_type, strerror(-error));
}

bool host_udp_port_taken(struct host *host, int port)
{
	int fd = host_socket(host, AF_INET, SOCK_DGRAM, 0), error;
	union address any = wildcard(AF_INET, port);

	error = result(bind(fd, &any.any, address_size(any)));
	close(fd);
	require(!error || error == -EADDRINUSE);
	return error;
}

void put_ip(struct request *request, int type, union address address)
{
	if (address.any.sa_family == AF_INET)
		request_put(request, type, &address.v4.sin_addr, sizeof(struct in_addr));
	else
		request_put(request, type, &address.v6.sin6_addr, sizeof(struct in6_addr));
}

int prefix_length(union address address)
{
	return address.any.sa_family == AF_INET ? 24 : 64;
}

static void note_local(const struct nlmsghdr *reply, void *local)
{
	*(bool *)local = ((struct rtmsg *)NLMSG_DATA(reply))->rtm_type == RTN_LOCAL;
}

static bool is_local(struct host *host, int link, union address address)
{
	struct rtmsg head = { .rtm_family = address.any.sa_family };
	struct request request;
	bool local = false;

	request_start(&request, RTM_GETROUTE, 0, &head, sizeof(head));
	put_ip(&request, RTA_DST, address);
	request_put_u32(&request, RTA_IIF, link);
	request_send(host->rtnetlink, &request, note_local, &local);
	return local;
}

void address_add(struct host *host, int link, union address address)
{
	struct ifaddrmsg head = {
		.ifa_family = address.any.sa_family,
		.ifa_prefixlen = prefix_length(address),
		.ifa_flags = IFA_F_NODAD,
		.ifa_index = link,
	};
	struct request request;

	request_start(&request, RTM_NEWADDR, NLM_F_CREATE, &head, sizeof(head));
	put_ip(&request, IFA_LOCAL, address);
	host_change(host, &request);
	/* A work item finishes the job, even without duplicate address detection. */
	if (head.ifa_family == AF_INET6)
		wait_until(is_local(host, link, address));
}

void route_add(struct host *host, union address to, const union address *gateways, int count)
{
	struct rtmsg head = {
		.rtm_family = to.any.sa_family,
		.rtm_dst_len = prefix_length(to),
		.rtm_table = RT_TABLE_MAIN,
		.rtm_protocol = RTPROT_STATIC,
		.rtm_type = RTN_UNICAST,
	};
	struct request request;
	struct nlattr *hops;

	if (head.rtm_family == AF_INET)
		to.v4.sin_addr.s_addr &= htonl(0xffffff00);
	request_start(&request, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE, &head, sizeof(head));
	put_ip(&request, RTA_DST, to);
	hops = nest_start(&request, RTA_MULTIPATH);
	for (int i = 0; i < count; i++) {
		struct rtnexthop blank = {}, *hop = request_append(&request, &blank, sizeof(blank));

		put_ip(&request, RTA_GATEWAY, gateways[i]);
		nest_end(&request, hop);
	}
	nest_end(&request, hops);
	host_change(host, &request);
}

void route_forbid_mark(struct host *host, int family, int mark)
{
	struct fib_rule_hdr head = { .family = family, .action = FR_ACT_UNREACHABLE };
	struct request request;

	request_start(&request, RTM_NEWRULE, NLM_F_CREATE, &head, sizeof(head));
	request_put_u32(&request, FRA_FWMARK, mark);
	host_change(host, &request);
}
