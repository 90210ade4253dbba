// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control.h"
#include "ledger.h"
#include "message.h"
#include "mixed.h"
#include "ordinary.h"
#include "socket.h"
#include "task.h"

#include <linux/errqueue.h>
#include <linux/filter.h>

#define BUFFER_SIZE	scaled(320 * KIB)
#define POLL_MS		10
/* Too large for the smallest MTU, so that some are refused and some fail on their way. */
#define LARGEST_PACKET	1300

/* A side's sockets and the thread that serves them. */
struct endpoint {
	struct side side;
	union address to;
	int inbox, outbox;
	struct stream *stream;
	unsigned int random;
	struct task *task;
	atomic_bool running, reading, sending;
};

/* What transparent mode carries from a to b, in bulk and in datagrams. */
struct carried {
	struct pair tcp, udp;
	struct task *task;
	atomic_bool running;
	atomic_long sent, received;
};

static struct mixture mixture;
static struct network hosts;
static struct endpoint endpoints[2];
static struct carried carried;

static struct endpoint *endpoint_of(struct side *side)
{
	return &endpoints[side == &endpoints[1].side];
}

static int draw(struct endpoint *endpoint, int below)
{
	return rand_r(&endpoint->random) % below;
}

static int draw_size(struct endpoint *endpoint, int mode)
{
	int kind = mode == SRD_UNORDERED || mode == SRD_ORDERED ? draw(endpoint, 16) : 0;

	return SMALLEST + draw(endpoint, kind < 11 ? LARGEST_PACKET :
					 kind < 15 ? 8 * KIB : BUFFER_SIZE);
}

static void send_next(struct endpoint *endpoint)
{
	struct posting terms = { endpoint->stream, .mode = draw(endpoint, MODES) };
	struct ancillary extra = with_mode(terms.mode);
	int number, error;

	terms.size = draw_size(endpoint, terms.mode);
	terms.wants_receipt = terms.mode != SRD_UNRELIABLE && draw(endpoint, 2);
	terms.has_deadline = !draw(endpoint, 16);
	if (terms.wants_receipt)
		extra = ancillary_join(extra, with_receipt(1));
	if (terms.has_deadline)
		extra = ancillary_join(extra, with_deadline((1 + draw(endpoint, 200)) * MS));
	if (!draw(endpoint, 8))
		extra = ancillary_join(extra, with_priority(draw(endpoint, 8)));

	number = ledger_post(terms);
	error = try_send_with(endpoint->outbox, &endpoint->to, number, terms.size, MSG_DONTWAIT,
			      extra);
	if (error)
		ledger_refused(number, -error);
	if (error && error != -EAGAIN)
		pause_for(POLL_MS * MS);
}

static void read_message(struct endpoint *endpoint)
{
	struct ancillary extra;
	struct message message = receive_with(endpoint->inbox, &extra);
	int gap;

	ledger_arrived(message.number, message.size,
		       ancillary_get(&extra, SOL_SRD, SRD_GAP, &gap, sizeof(gap)));
}

static void read_outcome(struct endpoint *endpoint)
{
	struct ancillary extra = { sizeof(extra.items) };
	struct msghdr header = { .msg_control = extra.items, .msg_controllen = extra.size };
	uint64_t cookies[MOST_RECEIPTS];
	struct sock_extended_err error;

	must(recvmsg(endpoint->outbox, &header, MSG_ERRQUEUE));
	extra.size = header.msg_controllen;
	require(ancillary_get(&extra, SOL_SRD, SRD_RECVERR, &error, sizeof(error)));
	if (error.ee_errno) {
		require(ancillary_get(&extra, SOL_SRD, SRD_COOKIE, cookies, sizeof(*cookies)));
		ledger_reported(cookies[0], error.ee_errno);
		return;
	}
	require(error.ee_data <= MOST_RECEIPTS);
	require(ancillary_get(&extra, SOL_SRD, SRD_RECEIPT, cookies,
			      error.ee_data * sizeof(*cookies)));
	for (int i = 0; i < error.ee_data; i++)
		ledger_receipted(cookies[i]);
}

static long serve(long index)
{
	struct endpoint *endpoint = &endpoints[index];

	while (endpoint->running) {
		struct pollfd ends[] = {
			{ endpoint->inbox, endpoint->reading ? POLLIN : 0 },
			{ endpoint->outbox, endpoint->sending ? POLLOUT : 0 },
		};

		must(poll(ends, 2, POLL_MS));
		if (ends[0].revents)
			read_message(endpoint);
		if (ends[1].revents & POLLERR)
			read_outcome(endpoint);
		if (ends[1].revents & POLLOUT)
			send_next(endpoint);
	}
	return 0;
}

static uint8_t byte_at(long offset)
{
	return offset * 2654435761U >> 24;
}

static void pump_stream(const struct pollfd *ends)
{
	uint8_t buffer[16 * KIB];
	long at, size;

	if (ends[0].revents) {
		at = carried.sent;
		for (int i = 0; i < sizeof(buffer); i++)
			buffer[i] = byte_at(at + i);
		carried.sent += must(send(carried.tcp.near, buffer, sizeof(buffer), MSG_NOSIGNAL));
		/* A datagram may be lost or refused, as on any network. */
		try_send(carried.udp.near, NULL, 0, SMALLEST + at / KIB * 7 % (4 * KIB), 0);
	}
	if (ends[1].revents) {
		at = carried.received;
		size = must(recv(carried.tcp.far, buffer, sizeof(buffer), 0));
		for (int i = 0; i < size; i++)
			if (buffer[i] != byte_at(at + i))
				fail("the carried stream differs at %ld", at + i);
		carried.received += size;
	}
}

static long pump(long unused)
{
	struct message datagram;

	while (carried.running) {
		bool has_room = carried.sent - carried.received < BUFFER_SIZE / 2;
		struct pollfd ends[] = {
			{ carried.tcp.near, has_room ? POLLOUT : 0 },
			{ carried.tcp.far, POLLIN },
			{ carried.udp.far, POLLIN },
		};

		must(poll(ends, 3, POLL_MS));
		pump_stream(ends);
		if (ends[2].revents)
			try_receive(carried.udp.far, &datagram, 0);
	}
	return 0;
}

static void start_carrying(void)
{
	hosts.a = hosts.a_link.host;
	hosts.b = hosts.b_link.host;
	carried = (struct carried){ tcp_pair(&hosts), udp_pair(&hosts), .running = true };
	carried.task = task_start(pump, 0);
}

/* A connection that is still saying goodbye would keep its host alive. */
static void stop_carrying(void)
{
	int fds[] = { carried.tcp.near, carried.tcp.far, carried.udp.near, carried.udp.far };
	struct linger at_once = { .l_onoff = true };

	if (!carried.running)
		return;
	carried.running = false;
	task_finish(carried.task);
	for (int i = 0; i < sizeof(fds) / sizeof(*fds); i++) {
		must(setsockopt(fds[i], SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once)));
		close(fds[i]);
	}
}

void mixed_set_reading(struct side *side, bool reading)
{
	endpoint_of(side)->reading = reading;
}

void mixed_cancel(struct side *side)
{
	require(try_cancel(endpoint_of(side)->outbox, endpoint_of(side)->to) == 0);
}

static void open_endpoint(struct endpoint *endpoint)
{
	struct host *host = endpoint->side.link->host;

	endpoint->inbox = srd_bound(host, wildcard(mixture.family, PORT));
	/* Or it would begin a second ordered stream, from ::1, while its address is away. */
	endpoint->outbox = srd_bound(host, endpoint->side.link->address);
	set_receive_buffer(endpoint->inbox, BUFFER_SIZE);
	set_send_buffer(endpoint->outbox, BUFFER_SIZE);
	set_option(endpoint->outbox, SOL_SRD, SRD_RECVERR, 1);
	/* The ledger refers to it for as long as its messages may arrive. */
	endpoint->stream = calloc(1, sizeof(*endpoint->stream));
	require(endpoint->stream);
	endpoint->reading = true;
	endpoint->running = true;
	endpoint->task = task_start(serve, endpoint - endpoints);
}

void mixed_open(struct side *side)
{
	open_endpoint(endpoint_of(side));
	endpoint_of(side)->sending = true;
}

/* A socket that closes loses what it has queued, so it must first stop taking messages. */
static void shut_inbox(struct endpoint *endpoint)
{
	struct sock_filter nothing = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog program = { 1, &nothing };

	must(setsockopt(endpoint->inbox, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)));
	/* This takes each peer's lock, and so waits for a message that was past the filter. */
	dump_all(endpoint->side.link->host, SRD_CMD_PEER_GET, NULL, NULL);
}

void mixed_close(struct side *side)
{
	struct endpoint *endpoint = endpoint_of(side);

	endpoint->running = false;
	task_finish(endpoint->task);
	shut_inbox(endpoint);
	while (events(endpoint->inbox) & POLLIN)
		read_message(endpoint);
	close(endpoint->inbox);

	mixed_cancel(side);
	require(!unacknowledged(endpoint->outbox));
	while (events(endpoint->outbox) & POLLERR)
		read_outcome(endpoint);
	close(endpoint->outbox);
}

void mixed_delete_host(struct side *side)
{
	stop_carrying();
	mixed_close(side);
	host_delete(side->link->host);
}

void mixed_add_host(struct side *side)
{
	struct host *host = host_new();

	side->link->host = host;
	configure(host, "peer-timeout", mixture.peer_timeout);
	if (mixture.key) {
		give_key(host, mixture.key);
		configure(host, "rekey-interval", 2 * SECOND);
	}
	if (mixture.transparent)
		configure(host, "transparent", CARRY_ORDERED_UDP);
}

struct side *mixed_start(struct mixture wanted)
{
	struct link *links[] = { &hosts.a_link, &hosts.b_link };

	mixture = wanted;
	hosts.family = mixture.family;
	for (int i = 0; i < 2; i++) {
		endpoints[i] = (struct endpoint){
			.side = { links[i], &endpoints[!i].side, &mixture },
			.to = with_port(subnet_address(mixture.family, 0, 2 - i), PORT),
			.random = 2 * mixture.seed + i,
		};
		mixed_add_host(&endpoints[i].side);
	}
	link_add(links[0], links[0]->host, links[1], links[1]->host, mixture.family, 0);
	open_endpoint(&endpoints[0]);
	open_endpoint(&endpoints[1]);
	endpoints[0].sending = true;
	endpoints[1].sending = true;
	mixed_advance();
	return &endpoints[0].side;
}

static void advance_carried(void)
{
	uint64_t packets = counter(hosts.b_link.host, "tunnel_received");
	long sent;

	if (!carried.running)
		start_carrying();
	sent = carried.sent;
	wait_until(carried.received > sent);
	wait_until(counter(hosts.b_link.host, "tunnel_received") > packets);
}

void mixed_advance(void)
{
	int number = ledger_last_number();

	if (mixture.transparent)
		advance_carried();
	wait_until(ledger_has_passed(endpoints[0].stream, number));
	wait_until(ledger_has_passed(endpoints[1].stream, number));
}

void mixed_stop(void)
{
	stop_carrying();
	endpoints[0].sending = false;
	endpoints[1].sending = false;
	/* Closing would cancel a message that is stuck, and so hide it. */
	wait_until(!unacknowledged(endpoints[0].outbox) && !unacknowledged(endpoints[1].outbox));
	mixed_delete_host(&endpoints[0].side);
	mixed_delete_host(&endpoints[1].side);
	ledger_audit();
}
