// SPDX-License-Identifier: GPL-2.0
/* What a socket holds is charged to the memory cgroup in which it was made. */
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/test.h"
#include "lib/cgroup.h"

#define SIZE	(32 * KIB)
#define LIMIT	MIB
#define COUNT	(3 * LIMIT / 2 / SIZE)
/* Sockets may overdraw the limit by an eighth. */
#define MOST	(LIMIT + LIMIT / 8)

/* The limit is on the outer group, and the sockets are in the inner one. */
static int outer, inner;

/* The test leaves the group again, so that the limit falls on the socket alone. */
static int socket_in_group(struct host *host)
{
	int fd;

	cgroup_enter(inner);
	fd = srd_open(host);
	cgroup_leave();
	return fd;
}

static void move_receiver_into_group(void)
{
	close(net.rx);
	net.rx = socket_in_group(net.b);
	require(!try_bind(net.rx, net.to));
}

/* The kernel brings this figure up to date every 2 s. */
static long charged(void)
{
	return atol(cgroup_read(inner, "memory.stat", "\nsock "));
}

static void set_limit(void)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", LIMIT);
	cgroup_write(outer, "memory.max", text);
}

FIXTURE(grouped) {};

FIXTURE_SETUP(grouped)
{
	cgroup_write(cgroup_root(), "cgroup.subtree_control", "+memory");
	outer = cgroup_new();
	cgroup_write(outer, "cgroup.subtree_control", "+memory");
	must(mkdirat(outer, "sockets", 0700));
	inner = must(openat(outer, "sockets", O_DIRECTORY));
	network_direct(&net, AF_INET);
}

FIXTURE_TEARDOWN(grouped)
{
	must(unlinkat(outer, "sockets", AT_REMOVEDIR));
	cgroup_remove();
}

TEST_F(grouped, messages_are_charged_until_they_are_read)
{
	int fd = socket_in_group(net.a);

	network_stall(&net);
	send_many(fd, &net.to, 0, COUNT, SIZE);
	close(fd);
	wait_until(charged() >= COUNT * SIZE);
	EXPECT_LE(charged(), COUNT * SIZE * 5 / 4);

	move_receiver_into_group();
	network_resume(&net);
	wait_until(!counter(net.a, "memory_bytes"));
	wait_until(charged() >= COUNT * SIZE && charged() <= COUNT * SIZE * 5 / 4);
	receive_many(net.rx, 0, COUNT);
	close(net.rx);
	wait_until(!charged());
}

TEST_F(grouped, limit_stops_a_sender)
{
	int fd = socket_in_group(net.a), count;

	set_limit();
	network_stall(&net);
	count = send_until_full(fd, &net.to, 0, SIZE);
	EXPECT_GT(count, 1);
	EXPECT_LE(count * SIZE, MOST);
	EXPECT_EQ(counter(net.a, "limit_cgroup"), 1);
	EXPECT_EQ(counter(net.a, "limit_memory"), 0);

	/* A socket of another group is not held back. */
	EXPECT_GT(send_until_full(net.tx, &net.nobody, 0, SIZE) * SIZE, MOST);
	EXPECT_EQ(try_cancel(net.tx, net.nobody), 0);

	network_resume(&net);
	send_many(fd, &net.to, count, 4, SIZE);
	receive_many(net.rx, 0, count + 4);
}

TEST_F(grouped, limit_stops_a_receiver)
{
	set_limit();
	move_receiver_into_group();
	send_many(net.tx, &net.to, 0, COUNT, SIZE);
	wait_until(counter(net.b, "limit_cgroup"));
	pause_for(QUIET);
	EXPECT_LE(counter(net.b, "rx_messages") * SIZE, MOST);
	receive_many(net.rx, 0, COUNT);
	EXPECT_EQ(counter(net.a, "tx_failed"), 0);
}

TEST_F(grouped, memory_cannot_be_reserved)
{
	EXPECT_LT(try_option(socket_in_group(net.a), SOL_SOCKET, SO_RESERVE_MEM, MIB), 0);
}

TEST_HARNESS_MAIN
