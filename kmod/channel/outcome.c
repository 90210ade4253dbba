// SPDX-License-Identifier: GPL-2.0
/* What becomes of a channel's messages: acked, turned away, or failed. */
#include "channel/upcall.h"
#include "peer/schedule.h"

#define ACKED_RANGES_MAX	1024
/* Asking again covers a lost invitation, and shows that the receiver is alive. */
#define FIRST_RETRY		SRD_MS(4)
#define LONGEST_RETRY		SRD_MS(250)

static void wake(struct srd_channel *channel)
{
	if (channel->sender.source.unsent)
		srd_source_wake(channel->peer, &channel->sender.source);
}

static void take_out(struct srd_channel *channel, struct srd_message *message,
		     struct list_head *finished)
{
	struct srd_sender *sender = &channel->sender;

	srd_source_adjust(channel->peer, &sender->source,
			  message->next - srd_message_span(message));
	if (unlikely(!list_empty(&message->node)))
		list_del(&message->node);
	list_add_tail(&message->node, finished);
	list_del_init(&message->started_node);
	message->state = SRD_MESSAGE_FINISHED;
	srd_message_free_data(message);
	if (sender->asking == message)
		sender->asking = NULL;
	sender->unfinished--;
	if (!sender->source.unsent)
		srd_source_sleep(channel->peer, &sender->source);
}

/* This may free @channel. */
static void hand_back(struct srd_channel *channel, struct list_head *finished, int error)
{
	struct srd_peer *peer = channel->peer;

	srd_sndbuf_finish(channel, finished, error);
	if (unlikely(error))
		srd_channel_check_by(channel, peer->now + srd_peer_setting(peer, PEER_TIMEOUT));
	if (channel->sender.unfinished)
		wake(channel);
	else
		srd_channel_drained(channel);
}

static void finish(struct srd_message *message, int error)
{
	struct srd_channel *channel = message->channel;
	LIST_HEAD(finished);

	take_out(channel, message, &finished);
	hand_back(channel, &finished, error);
}

/* Fails every message. The next one begins a new flow. This may free @channel. */
void srd_sender_fail(struct srd_channel *channel, int error)
{
	struct srd_sender *sender = &channel->sender;
	struct srd_message *message, *next;
	LIST_HEAD(failed);
	int lane;

	if (!sender->unfinished)
		return;
	list_for_each_entry_safe(message, next, &sender->started, started_node)
		take_out(channel, message, &failed);
	for (lane = 0; lane < SRD_LANES; lane++)
		list_for_each_entry_safe(message, next, &sender->lanes[lane].waiting, node)
			take_out(channel, message, &failed);
	srd_sender_close_flow(channel);
	hand_back(channel, &failed, error);
}

static void admit(struct srd_message *message)
{
	struct srd_channel *channel = message->channel;
	struct srd_sender *sender = &channel->sender;

	message->admitted = true;
	if (likely(message->state != SRD_MESSAGE_PARKED))
		return;

	if (sender->asking == message) {
		sender->asking = NULL;
		sender->retry_wait = 0;
		/* A long message that is turned away wastes a window, so trust grows slowly. */
		sender->next_allowance = min(2 * sender->next_allowance + SRD_MESSAGE_OVERHEAD +
					     min_t(u32, message->length, SZ_32K), SRD_UNLIMITED);
		sender->allowance = sender->next_allowance;
	}
	/* Having let one in, the receiver no longer owes us an invitation. */
	sender->blocked = false;
	message->state = SRD_MESSAGE_CLEARED;
	if (message->next < srd_message_span(message))
		list_move_tail(&message->node, &srd_sender_lane(sender, message)->cleared);
	wake(channel);
}

bool srd_message_acked(const struct srd_piece *piece)
{
	struct srd_message *message = piece->message;

	if (message->state == SRD_MESSAGE_FINISHED)
		return true;
	message->channel->sender.progress_at = message->channel->peer->now;
	admit(message);

	if (piece->length < message->length) {
		if (!srd_ranges_add(&message->acked, piece->offset, piece->offset + piece->length,
				    ACKED_RANGES_MAX))
			return false;
		if (!srd_ranges_covers(&message->acked, 0, message->length))
			return true;
	}
	finish(message, 0);
	return true;
}

/* Takes back all of @message that was sent, to go again when there is room. */
static void park(struct srd_channel *channel, struct srd_message *message)
{
	struct srd_sender *sender = &channel->sender;
	struct srd_lane *lane = srd_sender_lane(sender, message);

	srd_source_adjust(channel->peer, &sender->source, message->next);
	message->next = 0;
	/* They ask in turn: the receiver may hold room for one whose ack was lost. */
	if (sender->asking == message || message->state != SRD_MESSAGE_PARKED)
		list_move_tail(&message->node, &lane->parked);
	if (sender->asking == message)
		sender->asking = NULL;
	message->state = SRD_MESSAGE_PARKED;
}

static void block(struct srd_channel *channel)
{
	struct srd_sender *sender = &channel->sender;
	struct srd_peer *peer = channel->peer;
	u32 longest = min_t(u64, LONGEST_RETRY, srd_peer_setting(peer, PEER_TIMEOUT) / 4);

	srd_count(peer->sn, tx_blocked);
	sender->blocked = true;
	sender->allowance = 0;
	sender->next_allowance = 0;
	sender->retry_wait = min(max(2 * sender->retry_wait, FIRST_RETRY), longest);
	sender->retry_at = peer->now + sender->retry_wait;
	srd_channel_check_by(channel, sender->retry_at);
}

static void receiver_full(struct srd_message *message, u64 number)
{
	struct srd_channel *channel = message->channel;
	struct srd_sender *sender = &channel->sender;

	/* Nobody is left to wait for a reader on an orphan's behalf. */
	if (!channel->orphan)
		sender->progress_at = channel->peer->now;
	if (message->admitted)
		return;
	park(channel, message);
	if (number >= sender->resumed_at && !sender->blocked)
		block(channel);
	wake(channel);
}

void srd_message_rejected(const struct srd_piece *piece, u32 count, enum srd_rejection reason,
			  u64 number)
{
	struct srd_message *message = piece->message;

	if (message->state == SRD_MESSAGE_FINISHED)
		return;
	/* Once every burst has come back, none is in a queue, and its headers can be reused. */
	if (piece->count > 1) {
		message->framed_packets -= count;
		if (!message->framed_packets)
			message->framed = 0;
	}

	switch (reason) {
	case SRD_REJECT_FULL:
		receiver_full(message, number);
		break;
	case SRD_REJECT_NO_SOCKET:
		srd_sender_fail(message->channel, ECONNREFUSED);
		break;
	case SRD_REJECT_FORGOTTEN:
		srd_sender_fail(message->channel, ECONNRESET);
		break;
	case SRD_REJECT_TOO_BIG:
	case SRD_REJECT_FILTERED:
		message->channel->sender.progress_at = message->channel->peer->now;
		finish(message, reason == SRD_REJECT_TOO_BIG ? EMSGSIZE : ECONNREFUSED);
		break;
	default:
		finish(message, EPROTO);
	}
}

void srd_senders_resume(struct srd_peer *peer, u64 flow, u32 room)
{
	struct srd_channel *channel = srd_sender_find(peer, flow);

	if (!channel)
		return;
	channel->sender.blocked = false;
	channel->sender.retry_wait = 0;
	channel->sender.allowance = room;
	channel->sender.next_allowance = 0;
	channel->sender.resumed_at = peer->flight.next;
	wake(channel);
}

static bool sent_any_before(const struct srd_sender *sender, u64 time)
{
	const struct srd_message *message;

	list_for_each_entry(message, &sender->started, started_node)
		if (message->first_sent_at && message->first_sent_at < time)
			return true;
	return false;
}

void srd_senders_restart(struct srd_peer *peer, u64 safe_after)
{
	struct srd_channel *channel, *next;
	struct srd_message *message;

	list_for_each_entry_safe(channel, next, &peer->flows.channels, peer_node) {
		struct srd_sender *sender = &channel->sender;

		if (sent_any_before(sender, safe_after)) {
			srd_sender_fail(channel, ECONNRESET);
			continue;
		}
		list_for_each_entry(message, &sender->started, started_node) {
			park(channel, message);
			message->first_sent_at = 0;
			message->admitted = false;
			srd_ranges_clear(&message->acked);
		}
		sender->blocked = false;
		sender->allowance = SRD_UNLIMITED;
		wake(channel);
	}
}

void srd_senders_refuse(struct srd_peer *peer, u64 sent_at)
{
	struct srd_channel *channel, *next;

	list_for_each_entry_safe(channel, next, &peer->flows.channels, peer_node)
		srd_sender_fail(channel, sent_any_before(&channel->sender, sent_at) ?
					 ECONNRESET : ECONNREFUSED);
}

/* The slow timer's work. Returns when it is next needed. This may retire @channel. */
u64 srd_sender_check(struct srd_channel *channel)
{
	struct srd_sender *sender = &channel->sender;
	struct srd_peer *peer = channel->peer;
	u64 deadline;

	if (sender->blocked && peer->now >= sender->retry_at) {
		sender->blocked = false;
		wake(channel);
	}
	if (!sender->unfinished)
		return sender->blocked ? sender->retry_at : SRD_NEVER;

	/* Waiting for its turn at a peer that answers is not a failure. */
	if (list_empty(&sender->started) && !sender->blocked)
		sender->progress_at = max(sender->progress_at, peer->progress_at);
	deadline = sender->progress_at + srd_peer_setting(peer, PEER_TIMEOUT);
	if (peer->now >= deadline) {
		srd_count(peer->sn, tx_timeouts);
		if (peer->now - peer->heard_at >= srd_peer_setting(peer, PEER_TIMEOUT) / 2)
			srd_event_lost(peer, ETIMEDOUT);
		srd_sender_fail(channel, ETIMEDOUT);
		return SRD_NEVER;
	}
	return sender->blocked ? min(deadline, sender->retry_at) : deadline;
}
