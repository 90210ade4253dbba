/* SPDX-License-Identifier: GPL-2.0 */
/* The rules of a host's policy. */
#ifndef SELFTESTS_POLICY_H
#define SELFTESTS_POLICY_H

#include "control.h"

#include <linux/srd_netlink.h>

/* What is 0 or NULL is left out. A rule with a group is one for opening sockets. */
struct rule {
	const char *from;	/* as "10.0.0.0/24" or "fd00::2" */
	uint16_t port;
	uint16_t last_port;
	uint32_t group;
	bool delete;
};

/* Adds to SRD_CMD_CONFIG_SET. */
struct nlattr *put_rule(struct request *request, struct rule rule);
/* Returns 0 or minus the error. */
int try_rule(struct host *host, struct rule rule);
int count_rules(struct host *host);

#define allow(host, ...)	require(!try_rule(host, (struct rule){ __VA_ARGS__ }))
#define disallow(host, ...)	allow(host, __VA_ARGS__, .delete = true)

#endif
