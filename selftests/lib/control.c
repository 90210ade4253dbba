// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "control.h"

#include <linux/genetlink.h>
#include <linux/srd_netlink.h>

/* The search for one row in a dump of settings or counters. */
struct row {
	int name_type;
	int value_type;
	const char *name;
	uint64_t value;
	bool found;
};

void start_command(struct request *request, int command, int flags)
{
	struct genlmsghdr head = { .cmd = command, .version = SRD_GENL_VERSION };

	request_start(request, GENL_ID_CTRL, flags, &head, sizeof(head));
}

static void note_id(const struct nlmsghdr *reply, void *id)
{
	memcpy(id, reply_find(reply, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID), sizeof(uint16_t));
}

/* Nothing is kept between commands, because the module may be reloaded. */
int send_command(struct host *host, struct request *request, reply_handler handler, void *context)
{
	int fd = host_socket(host, AF_NETLINK, SOCK_RAW, NETLINK_GENERIC), error;
	struct request lookup;

	start_command(&lookup, CTRL_CMD_GETFAMILY, 0);
	request_put_string(&lookup, CTRL_ATTR_FAMILY_NAME, SRD_GENL_NAME);
	error = request_send(fd, &lookup, note_id, &request->header.nlmsg_type);
	if (!error)
		error = request_send(fd, request, handler, context);
	close(fd);
	return error;
}

int try_configure(struct host *host, const char *name, uint64_t value)
{
	struct request request;
	struct nlattr *nest;

	start_command(&request, SRD_CMD_CONFIG_SET, 0);
	nest = nest_start(&request, SRD_A_CONFIG_SETTING);
	request_put_string(&request, SRD_A_SETTING_NAME, name);
	request_put(&request, SRD_A_SETTING_VALUE, &value, sizeof(value));
	nest_end(&request, nest);
	return send_command(host, &request, NULL, NULL);
}

void configure(struct host *host, const char *name, uint64_t value)
{
	int error = try_configure(host, name, value);

	if (error)
		fail("setting %s: %s", name, strerror(-error));
}

static void note_row(const struct nlmsghdr *reply, void *context)
{
	struct row *row = context;

	if (strcmp(reply_find(reply, GENL_HDRLEN, row->name_type), row->name))
		return;
	memcpy(&row->value, reply_find(reply, GENL_HDRLEN, row->value_type), sizeof(row->value));
	row->found = true;
}

static uint64_t read_row(struct host *host, int command, struct row row)
{
	struct request request;
	int error;

	start_command(&request, command, NLM_F_DUMP);
	error = send_command(host, &request, note_row, &row);
	if (error || !row.found)
		fail("reading %s: %s", row.name, error ? strerror(-error) : "no such name");
	return row.value;
}

uint64_t setting(struct host *host, const char *name)
{
	struct row row = { SRD_A_SETTING_NAME, SRD_A_SETTING_VALUE, name };

	return read_row(host, SRD_CMD_CONFIG_GET, row);
}

uint64_t counter(struct host *host, const char *name)
{
	struct row row = { SRD_A_STAT_NAME, SRD_A_STAT_VALUE, name };

	return read_row(host, SRD_CMD_STATS_GET, row);
}

static void note_family(const struct nlmsghdr *reply, void *family)
{
	memcpy(family, reply_find(reply, GENL_HDRLEN, SRD_A_INFO_FAMILY), sizeof(uint32_t));
}

int published_family(struct host *host)
{
	struct request request;
	int family = 0;

	start_command(&request, SRD_CMD_INFO_GET, 0);
	return send_command(host, &request, note_family, &family) ?: family;
}

int module_parameter(const char *name)
{
	char path[128];
	FILE *file;
	int value;

	snprintf(path, sizeof(path), "/sys/module/srd/parameters/%s", name);
	file = fopen(path, "r");
	if (!file)
		fail("cannot read %s: is the module loaded?", path);
	require(fscanf(file, "%d", &value) == 1);
	fclose(file);
	return value;
}
