// SPDX-License-Identifier: GPL-2.0
/* A change needs CAP_NET_ADMIN over the namespace of the netlink socket. Reading needs nothing. */
#include <sched.h>

#include "lib/test.h"
#include "lib/peer.h"

#include <linux/capability.h>
#include <linux/rtnetlink.h>

#define LOOPBACK	address("127.0.0.1", 0)

static void check_change(int fd, struct request *request, int expected)
{
	int error = send_command_on(fd, request, NULL, NULL);

	if (error != expected)
		fail("command %d gave %d, not %d", request->body[0], error, expected);
}

/* Tries every command that changes something. The namespace must have a peer at LOOPBACK. */
static void check_changes(int fd, int expected)
{
	struct request request;

	start_command(&request, SRD_CMD_CONFIG_SET, 0);
	put_setting(&request, NULL, "paths", 3);
	check_change(fd, &request, expected);

	start_command(&request, SRD_CMD_PATH_SET, 0);
	put_ip(&request, SRD_A_PATH_REMOTE, LOOPBACK);
	request_put_u32(&request, SRD_A_PATH_INDEX, 0);
	request_put(&request, SRD_A_PATH_DISABLED, "\1", 1);
	check_change(fd, &request, expected);

	start_command(&request, SRD_CMD_PEER_FLUSH, 0);
	check_change(fd, &request, expected);

	for (int command = SRD_CMD_KEY_ADD; command <= SRD_CMD_KEY_DEL; command++) {
		start_command(&request, command, 0);
		put_secret(&request, 1);
		check_change(fd, &request, expected);
	}
}

static struct host *host_with_peer(void)
{
	struct host *host = host_new();

	ping(host, LOOPBACK);
	return host;
}

static bool is_unchanged(struct host *host)
{
	struct path paths[MOST_PATHS];

	return paths_to(host, LOOPBACK, paths) == MOST_PATHS && paths[0].state != SRD_PATH_DISABLED;
}

TEST(without_the_capability)
{
	static const int dumps[] = {
		SRD_CMD_CONFIG_GET, SRD_CMD_STATS_GET, SRD_CMD_PEER_GET, SRD_CMD_PATH_GET,
		SRD_CMD_OVERRIDE_GET, SRD_CMD_SOCKET_GET, SRD_CMD_KEY_GET,
	};
	struct host *host = host_with_peer();
	int opened_with_it = command_socket(host);

	drop_capability(CAP_NET_ADMIN);
	check_changes(command_socket(host), -EPERM);
	check_changes(opened_with_it, -EPERM);
	EXPECT_TRUE(is_unchanged(host));

	for (int i = 0; i < ARRAY_SIZE(dumps); i++)
		dump_all(host, dumps[i], NULL, NULL);
	EXPECT_EQ(published_family(host), module_parameter("family"));
	ping(host, LOOPBACK);
	event_socket(host);
}

/* The library cannot help here: there is no way back to the first namespace. */
static int socket_here(int protocol)
{
	return must(socket(AF_NETLINK, SOCK_RAW, protocol));
}

static void act_as_a_containers_root(struct host *outer)
{
	struct ifinfomsg loopback = { .ifi_index = 1, .ifi_flags = IFF_UP, .ifi_change = IFF_UP };
	struct request request;
	int outside, inside;

	host_enter(outer);
	must(unshare(CLONE_NEWUSER));
	outside = socket_here(NETLINK_GENERIC);
	check_changes(outside, -EPERM);

	must(unshare(CLONE_NEWNET));
	request_start(&request, RTM_SETLINK, 0, &loopback, sizeof(loopback));
	require(request_send(socket_here(NETLINK_ROUTE), &request, NULL, NULL) == 0);
	inside = socket_here(NETLINK_GENERIC);
	require(try_ping_on(inside, LOOPBACK) == 0);
	check_changes(inside, 0);
	/* The socket's namespace counts, not the caller's. */
	check_changes(outside, -EPERM);
}

TEST(owner_of_a_user_namespace)
{
	struct host *outer = host_with_peer();
	pid_t child = must(fork());

	if (!child) {
		act_as_a_containers_root(outer);
		_exit(0);
	}
	EXPECT_TRUE(child_succeeds(child));
	EXPECT_TRUE(is_unchanged(outer));
}

TEST_HARNESS_MAIN
