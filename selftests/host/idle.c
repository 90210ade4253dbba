// SPDX-License-Identifier: GPL-2.0
/* What idle peers and channels cost, and when they go. idle.sh runs this on virtual time. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "lib/test.h"
#include "lib/crowd.h"
#include "lib/keys.h"

#define PEERS		2000
#define SIZE		100
#define MOST_GAPS	1024
/* Each has been idle for 5 s, and the sweep has come by. */
#define UNTIL_RESTING	(9 * SECOND)

/* Counts the runs of the module's own timers, by a tracepoint of that name. */
static int count_timers(const char *event)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_TRACEPOINT, .size = sizeof(attributes)
	};
	unsigned long address, first = ULONG_MAX, last = 0;
	char line[256];
	FILE *file;
	int fd;

	snprintf(line, sizeof(line), "/sys/kernel/tracing/events/timer/%s/id", event);
	file = fopen(line, "re");
	require(file && fscanf(file, "%llu", &attributes.config) == 1);
	file = freopen("/proc/kallsyms", "re", file);
	while (fgets(line, sizeof(line), file)) {
		if (strstr(line, " t ") && strstr(line, "[srd]")) {
			address = strtoul(line, NULL, 16);
			first = address < first ? address : first;
			last = address > last ? address : last;
		}
	}
	fclose(file);

	fd = must(syscall(SYS_perf_event_open, &attributes, -1, 0, -1, 0));
	snprintf(line, sizeof(line), "function >= %#lx && function <= %#lx", first, last);
	must(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, line));
	return fd;
}

/* Since it was last asked. */
static uint64_t runs_of(int timers)
{
	uint64_t count;

	must(read(timers, &count, sizeof(count)));
	must(ioctl(timers, PERF_EVENT_IOC_RESET, 0));
	return count;
}

/* Without the empty slabs that the allocator keeps at hand. */
static long settled_memory(int64_t wait)
{
	glob_t caches;

	pause_for(wait);
	require(!glob("/sys/kernel/slab/*/shrink", 0, NULL, &caches));
	for (size_t i = 0; i < caches.gl_pathc; i++) {
		int fd = must(open(caches.gl_pathv[i], O_WRONLY));

		must(write(fd, "1", 1));
		close(fd);
	}
	globfree(&caches);
	return kernel_memory();
}

/* In two modes, and with the gaps that loss leaves, so that there is something to give back. */
static void talk_to(int first, int count)
{
	for (int peer = first; peer < first + count; peer++) {
		union address to = crowd_address(peer, PORT);

		send_many(net.tx, &to, 0, 4, SIZE);
		send_with(net.tx, &to, 4, SIZE, with_mode(SRD_ORDERED));
		receive_many(net.rx, 0, 5);
	}
	wait_until(!unacknowledged(net.tx));
}

static void listen_as_crowd(void)
{
	close(net.rx);
	net.rx = srd_bound(net.b, wildcard(AF_INET, PORT));
	crowd_add(&net.b_link, &net.a_link);
}

TEST_F(direct, idle_peers_and_channels_are_small)
{
	long empty, idle, half_closed, closed, peer, channel, receiver;

	listen_as_crowd();
	link_impair(&net.a_link, (struct faults){ .loss = 10 });
	talk_to(PEERS, 1);
	empty = settled_memory(SECOND);
	talk_to(0, PEERS);
	idle = settled_memory(UNTIL_RESTING);
	link_impair(&net.a_link, (struct faults){});
	ASSERT_GE(counter(net.b, "flows"), PEERS);

	/* This frees the pages of b's receivers. Both hosts' channels share theirs to the end. */
	close(net.tx);
	half_closed = settled_memory(UNTIL_RESTING);
	close(net.rx);
	closed = settled_memory(UNTIL_RESTING);
	ASSERT_EQ(counter(net.a, "channels") + counter(net.b, "channels"), 0);
	ASSERT_GE(counter(net.a, "peers") + counter(net.b, "peers"), 2 * PEERS);

	peer = (closed - empty) / (2 * PEERS);
	channel = (half_closed - closed) / (2 * PEERS);
	receiver = (idle - half_closed) / PEERS;
	TH_LOG("bytes of a peer: %ld, a channel: %ld, a receiver: %ld", peer, channel, receiver);
	EXPECT_GT(peer, 0);
	EXPECT_LE(peer, 4 * KIB);
	EXPECT_GT(channel, 0);
	EXPECT_LE(channel + receiver, KIB);
}

TEST_F(direct, idle_peers_and_channels_run_no_fast_timer)
{
	int fast = count_timers("hrtimer_expire_entry"), slow = count_timers("timer_expire_entry");
	const int count = 20;

	listen_as_crowd();
	link_impair(&net.a_link, (struct faults){ .loss = 10 });
	talk_to(0, count);
	pause_for(2 * SECOND);
	EXPECT_GT(runs_of(fast), 0);

	pause_for(UNTIL_RESTING);
	EXPECT_GT(runs_of(slow), 0);
	pause_for(15 * SECOND);
	EXPECT_EQ(counter(net.a, "channels") + counter(net.b, "channels"), 2 * count);
	EXPECT_EQ(runs_of(fast), 0);
	EXPECT_EQ(runs_of(slow), 0);
	talk_to(0, count);
}

TEST_F_TIMEOUT(direct, all_that_is_idle_goes_in_the_end, 300)
{
	struct receiver other = network_add_host(&net);

	share_key(&net, 1);
	give_key(other.link.host, 1);
	configure(net.a, "max-socket-peers", 1);
	deliver(net.tx, &net.to, net.rx, SIZE);

	pause_for(25 * SECOND);
	EXPECT_EQ(try_send(net.tx, &other.address, 0, SIZE, 0), -ENOBUFS);
	pause_for(15 * SECOND);
	EXPECT_EQ(counter(net.a, "channels") + counter(net.b, "channels"), 0);
	EXPECT_EQ(counter(net.a, "memory_bytes") + counter(net.b, "memory_bytes"), 0);
	deliver(net.tx, &other.address, other.fd, SIZE);

	pause_for(15 * SECOND);
	EXPECT_EQ(counter(net.b, "peers"), 1);
	pause_for(15 * SECOND);
	EXPECT_EQ(counter(net.b, "peers") + counter(net.b, "flows"), 0);

	/* The last packet was the close of the flow, after some 30 s. */
	pause_for(45 * SECOND);
	EXPECT_EQ(counter(net.b, "sender_keys"), 1);
	pause_for(45 * SECOND);
	EXPECT_EQ(counter(net.b, "sender_keys"), 0);
	deliver(net.tx, &net.to, net.rx, SIZE);
}

/* An ordered message to each of @count ports expires, and then their channels go. */
static void leave_gaps(int first_port, int count)
{
	set_option(net.tx, SOL_SRD, SRD_RECVERR, 1);
	set_option(net.tx, SOL_SRD, SRD_DELIVERY, SRD_ORDERED);
	for (int port = first_port; port < first_port + count; port++) {
		union address to = with_port(net.to, port);

		send_with(net.tx, &to, 0, SIZE, with_deadline(1));
		read_reports(net.tx, to, ETIME, 0, 1);
	}
	pause_for(40 * SECOND);
	require(!counter(net.a, "channels"));
}

static bool next_tells_gap(int port)
{
	union address to = with_port(net.to, port);

	if (port_of(local_address(net.rx)) != port) {
		close(net.rx);
		net.rx = srd_bound(net.b, to);
	}
	send_one(net.tx, &to, 1, SIZE);
	return receive_tells_gap(net.rx, 1);
}

TEST_F_TIMEOUT(direct, gap_outlasts_its_channel, 100)
{
	leave_gaps(PORT, MOST_GAPS);
	EXPECT_EQ(counter(net.a, "limit_gaps"), 0);
	EXPECT_TRUE(next_tells_gap(PORT));
	EXPECT_FALSE(next_tells_gap(PORT));
	EXPECT_FALSE(next_tells_gap(PORT - 1));
}

TEST_F_TIMEOUT(direct, beyond_the_limit_no_gap_goes_untold, 100)
{
	leave_gaps(PORT, MOST_GAPS + 1);
	EXPECT_EQ(counter(net.a, "limit_gaps"), 1);
	for (int port = PORT; port <= PORT + MOST_GAPS; port++)
		ASSERT_TRUE(next_tells_gap(port));
}

TEST_F_TIMEOUT(direct, ordered_error_outlasts_its_channel_and_connection, 100)
{
	set_option(net.tx, SOL_SRD, SRD_DELIVERY, SRD_ORDERED);
	ASSERT_EQ(try_connect(net.tx, net.to), 0);
	send_with(net.tx, NULL, 0, SIZE, with_deadline(1));
	pause_for(40 * SECOND);
	ASSERT_EQ(counter(net.a, "channels"), 0);
	ASSERT_EQ(try_connect(net.tx, net.to), 0);
	EXPECT_EQ(try_send(net.tx, NULL, 1, SIZE, 0), -ETIME);
	EXPECT_TRUE(next_tells_gap(PORT));
}

TEST_HARNESS_MAIN
