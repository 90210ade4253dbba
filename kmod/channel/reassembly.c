// SPDX-License-Identifier: GPL-2.0
/* Takes data packets to their socket. Whatever is accepted here will be acked. */
#include "channel/receiver.h"
#include "channel/upcall.h"

#define PARTIALS_MAX		256
#define DELIVERED_RANGES_MAX	1024

static struct sock *find_socket(struct srd_peer *peer, const struct srd_packet *packet)
{
	const struct srd_data_header *data = &packet->headers.data;

	return srd_port_lookup(peer->sn, &packet->arrival, data->destination_port,
			       data->source_port);
}

static enum srd_rejection ignore(struct srd_peer *peer, const struct srd_packet *packet, int error)
{
	srd_drop_for_error(peer->sn, &peer->hosts, error, packet->count);
	return SRD_IGNORED;
}

static enum srd_rejection open_flow(struct srd_peer *peer, const struct srd_packet *packet,
				    struct srd_receiver **receiver)
{
	u64 flow = be64_to_cpu(packet->headers.data.flow);

	if (!find_socket(peer, packet))
		return SRD_REJECT_NO_SOCKET;
	if (srd_ranges_covers(&peer->flows.seen, flow, flow + 1))
		return SRD_REJECT_FORGOTTEN;
	*receiver = srd_receiver_create(peer, &packet->headers.data);
	return IS_ERR(*receiver) ? ignore(peer, packet, PTR_ERR(*receiver)) : SRD_ACCEPTED;
}

static void raise_floor(struct srd_receiver *receiver, u32 floor)
{
	struct srd_inbound *inbound, *next;

	if (floor <= receiver->floor)
		return;
	receiver->floor = floor;
	list_for_each_entry_safe(inbound, next, &receiver->partials, node)
		if (inbound->number < floor)
			srd_receiver_drop_partial(receiver, inbound);
	srd_ranges_remove_below(&receiver->delivered, floor);
}

static struct srd_inbound *find_partial(struct srd_receiver *receiver, u32 number)
{
	struct srd_inbound *inbound;

	list_for_each_entry_reverse(inbound, &receiver->partials, node)
		if (inbound->number == number)
			return inbound;
	return NULL;
}

/* Reserves room for the whole message, or partial ones could fill the buffer for ever. */
static enum srd_rejection reserve(struct srd_peer *peer, struct srd_receiver *receiver,
				  const struct srd_packet *packet, u32 length)
{
	struct srd_channel *channel = receiver->channel;
	enum srd_rejection verdict;
	struct sock *sk;

	if (likely(channel)) {
		verdict = srd_rcvbuf_admit(channel, &packet->arrival, length);
		if (likely(verdict != SRD_REJECT_NO_SOCKET) || receiver->partial_count)
			return verdict;
		srd_receiver_detach(peer, receiver);
	}

	sk = find_socket(peer, packet);
	if (!sk)
		return SRD_REJECT_NO_SOCKET;
	channel = srd_channel_open(peer, sk, receiver->local_port, receiver->remote_port);
	if (IS_ERR(channel))
		return PTR_ERR(channel) == -ECONNREFUSED ? SRD_REJECT_NO_SOCKET :
		       ignore(peer, packet, PTR_ERR(channel));
	srd_receiver_attach(receiver, channel);
	return srd_rcvbuf_admit(channel, &packet->arrival, length);
}

static enum srd_rejection too_scattered(struct srd_peer *peer, const struct srd_packet *packet)
{
	srd_peer_drop(peer, rx_too_scattered, packet->count);
	return SRD_IGNORED;
}

static enum srd_rejection begin(struct srd_peer *peer, struct srd_receiver *receiver,
				const struct srd_packet *packet, struct srd_inbound **inbound)
{
	u32 length = ntohl(packet->headers.data.length);
	enum srd_rejection verdict;
	struct srd_route_key key;

	if (unlikely(length > srd_peer_setting(peer, MAX_MESSAGE)))
		return SRD_REJECT_TOO_BIG;
	if (unlikely(receiver->partial_count >= PARTIALS_MAX) && packet->payload < length)
		return too_scattered(peer, packet);

	verdict = reserve(peer, receiver, packet, length);
	receiver->turned_away |= verdict == SRD_REJECT_FULL;
	if (receiver->channel) {
		/* The answer leaves as the socket's own packets would. */
		key = srd_route_key_of(receiver->channel->sk);
		srd_route_cache_rekey(&peer->routes, &key);
		receiver->channel->active_at = peer->now;
	}
	if (unlikely(verdict))
		return verdict;

	*inbound = srd_inbound_create(ntohl(packet->headers.data.message), length);
	if (unlikely(!*inbound)) {
		srd_rcvbuf_unreserve(receiver->channel, length);
		return ignore(peer, packet, -ENOMEM);
	}
	list_add_tail(&(*inbound)->node, &receiver->partials);
	receiver->partial_count++;
	if (packet->payload < length)
		srd_channel_check_by(receiver->channel,
				     peer->now + srd_peer_setting(peer, PEER_TIMEOUT));
	return SRD_ACCEPTED;
}

static enum srd_rejection deliver(struct srd_peer *peer, struct srd_receiver *receiver,
				  struct srd_inbound *inbound, bool in_one_go)
{
	u32 number = inbound->number;
	enum srd_rejection verdict;

	list_del(&inbound->node);
	verdict = srd_rcvbuf_deliver(receiver->channel, inbound);
	if (likely(!verdict)) {
		receiver->partial_count--;
		srd_ranges_add(&receiver->delivered, number, number + 1ULL, DELIVERED_RANGES_MAX);
		return SRD_ACCEPTED;
	}

	/* If earlier fragments were acked, starting over would ack it all and deliver nothing. */
	list_add_tail(&inbound->node, &receiver->partials);
	if (verdict == SRD_REJECT_FILTERED || in_one_go) {
		srd_rcvbuf_unreserve(receiver->channel, inbound->length);
		srd_inbound_empty(inbound);
		inbound->rejected = true;
		if (in_one_go)
			srd_receiver_drop_partial(receiver, inbound);
	} else if (verdict != SRD_IGNORED) {
		srd_receiver_forget(peer, receiver);
	}
	return verdict;
}

static enum srd_rejection assemble(struct srd_peer *peer, struct srd_receiver *receiver,
				   struct srd_packet *packet, bool *duplicate)
{
	const struct srd_data_header *data = &packet->headers.data;
	struct srd_inbound *inbound = find_partial(receiver, ntohl(data->message));
	enum srd_rejection verdict;
	bool first = !inbound;
	int err;

	if (first) {
		verdict = begin(peer, receiver, packet, &inbound);
		if (unlikely(verdict))
			return verdict;
	} else if (unlikely(inbound->rejected)) {
		return SRD_REJECT_FILTERED;
	} else if (unlikely(inbound->length != ntohl(data->length))) {
		srd_peer_drop(peer, rx_mismatch, packet->count);
		return SRD_IGNORED;
	}

	/* It is whole already if the socket could not look at it before. */
	err = inbound->whole ? 0 : srd_inbound_add(peer->sn, inbound, packet);
	switch (err) {
	case 0:
		receiver->progress_at = peer->now;
		return inbound->whole ? deliver(peer, receiver, inbound, first) : SRD_ACCEPTED;
	case -EEXIST:
		*duplicate = true;
		return SRD_ACCEPTED;
	case -E2BIG:
		srd_receiver_forget(peer, receiver);
		return SRD_REJECT_FORGOTTEN;
	case -ENOMEM:
		if (first)
			srd_receiver_drop_partial(receiver, inbound);
		return ignore(peer, packet, err);
	default:
		return too_scattered(peer, packet);
	}
}

static enum srd_rejection receive(struct srd_peer *peer, struct srd_packet *packet, bool *duplicate)
{
	const struct srd_data_header *data = &packet->headers.data;
	struct srd_receiver *receiver = srd_receiver_find(peer, be64_to_cpu(data->flow));
	u64 number = ntohl(data->message);
	enum srd_rejection verdict;
	u32 limit;

	if (unlikely(!receiver)) {
		verdict = open_flow(peer, packet, &receiver);
		if (verdict)
			return verdict;
	} else if (unlikely(receiver->local_port != data->destination_port ||
			    receiver->remote_port != data->source_port)) {
		srd_peer_drop(peer, rx_mismatch, packet->count);
		return SRD_IGNORED;
	}
	receiver->heard_at = peer->now;
	if (unlikely(!receiver->channel))
		list_move_tail(&receiver->node, &peer->flows.detached);

	raise_floor(receiver, number - ntohs(data->message_lag));
	if (unlikely(number < receiver->floor ||
		     srd_ranges_covers(&receiver->delivered, number, number + 1))) {
		*duplicate = true;
		return SRD_ACCEPTED;
	}
	/*
	 * A delivery that could not be recorded could happen twice. The last
	 * range is kept for the oldest message, or nothing would move the floor.
	 */
	limit = number == receiver->floor ? DELIVERED_RANGES_MAX : DELIVERED_RANGES_MAX - 1;
	if (unlikely(!srd_ranges_reserve(&receiver->delivered, number, number + 1, limit)))
		return too_scattered(peer, packet);
	return assemble(peer, receiver, packet, duplicate);
}

enum srd_rejection srd_receivers_input(struct srd_peer *peer, struct srd_packet *packet,
				       bool *duplicate)
{
	enum srd_rejection verdict = receive(peer, packet, duplicate);

	if (likely(verdict == SRD_ACCEPTED))
		return verdict;
	if (verdict == SRD_REJECT_FULL)
		srd_peer_drop(peer, rx_full, packet->count);
	else if (verdict == SRD_REJECT_NO_SOCKET)
		srd_peer_drop(peer, rx_no_socket, packet->count);
	else if (verdict == SRD_REJECT_FORGOTTEN)
		srd_peer_drop(peer, rx_forgotten_flow, packet->count);
	else if (verdict == SRD_REJECT_TOO_BIG)
		srd_peer_drop(peer, rx_too_big, packet->count);
	else if (verdict == SRD_REJECT_FILTERED)
		srd_peer_drop(peer, rx_filtered, packet->count);
	return verdict;
}
