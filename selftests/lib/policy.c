// SPDX-License-Identifier: GPL-2.0
#include "policy.h"

struct nlattr *put_rule(struct request *request, struct rule rule)
{
	struct nlattr *nest = nest_start(request, SRD_A_CONFIG_RULE);

	request_put_u32(request, SRD_A_RULE_TYPE, rule.group ? SRD_RULE_OPEN : SRD_RULE_RECEIVE);
	if (rule.from)
		put_prefix(request, SRD_A_RULE_PREFIX, SRD_A_RULE_PREFIX_LENGTH, rule.from);
	if (rule.port)
		request_put(request, SRD_A_RULE_FIRST_PORT, &rule.port, sizeof(rule.port));
	if (rule.last_port)
		request_put(request, SRD_A_RULE_LAST_PORT, &rule.last_port, sizeof(rule.last_port));
	if (rule.group)
		request_put_u32(request, SRD_A_RULE_GROUP, rule.group);
	if (rule.delete)
		request_put(request, SRD_A_RULE_DELETE, "", 0);
	nest_end(request, nest);
	return nest;
}

int try_rule(struct host *host, struct rule rule)
{
	struct request request;

	start_command(&request, SRD_CMD_CONFIG_SET, 0);
	put_rule(&request, rule);
	return send_command(host, &request, NULL, NULL);
}

static void count_one(const struct nlmsghdr *reply, void *count)
{
	++*(int *)count;
}

int count_rules(struct host *host)
{
	int count = 0;

	dump_all(host, SRD_CMD_RULE_GET, count_one, &count);
	return count;
}
