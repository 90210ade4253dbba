// SPDX-License-Identifier: GPL-2.0
/* Chooses what a channel sends next. */
#include "channel/channel.h"
#include "peer/control.h"
#include "peer/schedule.h"

/* A receiver remembers a silent flow for three times as long. */
#define FLOW_IDLE	SRD_SECONDS(10)
/* A new flow begins here, so that message numbers never wrap. */
#define LAST_NUMBER	S32_MAX

static struct srd_channel *channel_of_flow(const struct rb_node *node)
{
	return rb_entry(node, struct srd_channel, sender.flow_node);
}

static bool sender_less(struct rb_node *a, const struct rb_node *b)
{
	return channel_of_flow(a)->sender.flow < channel_of_flow(b)->sender.flow;
}

static int sender_compare(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, flow = channel_of_flow(node)->sender.flow;

	return (wanted > flow) - (wanted < flow);
}

struct srd_channel *srd_sender_find(struct srd_peer *peer, u64 flow)
{
	struct rb_node *node = rb_find(&flow, &peer->flows.senders, sender_compare);

	return node ? channel_of_flow(node) : NULL;
}

static void reset_flow(struct srd_sender *sender)
{
	RB_CLEAR_NODE(&sender->flow_node);
	sender->next_number = 0;
	sender->allowance = SRD_UNLIMITED;
	sender->blocked = false;
	sender->retry_wait = 0;
}

void srd_sender_init(struct srd_channel *channel)
{
	struct srd_sender *sender = &channel->sender;
	int i;

	sender->source.sk = channel->sk;
	INIT_LIST_HEAD(&sender->source.node);
	INIT_LIST_HEAD(&sender->started);
	for (i = 0; i < SRD_LANES; i++) {
		INIT_LIST_HEAD(&sender->lanes[i].cleared);
		INIT_LIST_HEAD(&sender->lanes[i].parked);
		INIT_LIST_HEAD(&sender->lanes[i].waiting);
	}
	reset_flow(sender);
}

/* No message is started. The notice only lets the receiver free its state sooner. */
void srd_sender_close_flow(struct srd_channel *channel)
{
	struct srd_sender *sender = &channel->sender;

	if (RB_EMPTY_NODE(&sender->flow_node))
		return;
	rb_erase(&sender->flow_node, &channel->peer->flows.senders);
	reset_flow(sender);
	srd_control_close(channel->peer, sender->flow);
}

void srd_sender_enqueue(struct srd_channel *channel, struct srd_message *message)
{
	struct srd_sender *sender = &channel->sender;
	struct srd_peer *peer = channel->peer;

	if (!sender->unfinished++) {
		if (unlikely(peer->now - sender->progress_at > FLOW_IDLE))
			srd_sender_close_flow(channel);
		sender->progress_at = peer->now;
		srd_channel_check_by(channel, peer->now + srd_peer_setting(peer, PEER_TIMEOUT));
	}
	list_add_tail(&message->node, &srd_sender_lane(sender, message)->waiting);
	srd_source_adjust(peer, &sender->source, srd_message_span(message));
	srd_source_wake(peer, &sender->source);
	srd_count(peer->sn, tx_messages);
}

static u32 oldest_number(struct srd_sender *sender)
{
	const struct srd_message *oldest;

	oldest = list_first_entry_or_null(&sender->started, struct srd_message, started_node);
	return oldest ? oldest->number : sender->next_number;
}

/* Gives @message its number, unless older ones must finish first. */
static bool start(struct srd_channel *channel, struct srd_message *message)
{
	struct srd_sender *sender = &channel->sender;
	struct srd_flows *flows = &channel->peer->flows;

	if (unlikely(sender->next_number == LAST_NUMBER)) {
		if (!list_empty(&sender->started))
			return false;
		srd_sender_close_flow(channel);
	}
	if (unlikely(sender->next_number - oldest_number(sender) > U16_MAX))
		return false;
	if (unlikely(RB_EMPTY_NODE(&sender->flow_node))) {
		sender->flow = flows->next_id++;
		rb_add(&sender->flow_node, &flows->senders, sender_less);
	}
	message->number = sender->next_number++;
	list_add_tail(&message->started_node, &sender->started);
	return true;
}

/* The message of @lane that may send now. One that the receiver has room for always may. */
static struct srd_message *next_in_lane(struct srd_channel *channel, struct srd_lane *lane)
{
	struct srd_sender *sender = &channel->sender;
	struct srd_message *message;
	u32 cost;

	if (!list_empty(&lane->cleared))
		return list_first_entry(&lane->cleared, struct srd_message, node);
	if (unlikely(sender->blocked || sender->asking))
		return NULL;

	message = list_first_entry_or_null(&lane->parked, struct srd_message, node);
	if (likely(!message)) {
		message = list_first_entry_or_null(&lane->waiting, struct srd_message, node);
		if (!message || !start(channel, message))
			return NULL;
	}

	cost = message->length + SRD_MESSAGE_OVERHEAD;
	if (likely(cost <= sender->allowance)) {
		sender->allowance -= cost;
		message->state = SRD_MESSAGE_CLEARED;
	} else {
		sender->asking = message;
		message->state = SRD_MESSAGE_PARKED;
		list_move(&message->node, &lane->parked);
	}
	return message;
}

bool srd_source_next(struct srd_source *source, u32 step, u32 count, struct srd_piece *piece)
{
	struct srd_channel *channel = container_of(source, struct srd_channel, sender.source);
	struct srd_sender *sender = &channel->sender;
	int lane = sender->short_lead < step * count ? SRD_LANE_SHORT : SRD_LANE_LONG;
	struct srd_message *message = next_in_lane(channel, &sender->lanes[lane]);
	u32 before;

	if (!message) {
		lane = !lane;
		message = next_in_lane(channel, &sender->lanes[lane]);
		if (!message)
			return false;
	}

	before = message->next;
	srd_message_cut(message, step, message == sender->asking ? 1 : count, piece);
	srd_source_adjust(channel->peer, source, before - message->next);
	if (!message->first_sent_at)
		message->first_sent_at = channel->peer->now;
	if (message->next == srd_message_span(message))
		list_del_init(&message->node);
	else if (!before && message->state == SRD_MESSAGE_CLEARED)
		list_move(&message->node, &sender->lanes[lane].cleared);

	if (lane == SRD_LANE_LONG)
		sender->short_lead = 0;
	else if (sender->short_lead < SZ_1M)
		sender->short_lead += piece->length + sizeof(struct srd_data_header);
	return true;
}

/* What lies beyond @next has been taken back, and will be sent in its turn. */
bool srd_message_wants(const struct srd_piece *piece)
{
	struct srd_message *message = piece->message;

	return message->state != SRD_MESSAGE_FINISHED && piece->offset < message->next &&
	       !srd_ranges_covers(&message->acked, piece->offset,
				  piece->offset + (piece->length ?: 1));
}

struct srd_source *srd_message_source(struct srd_message *message)
{
	return &message->channel->sender.source;
}

void srd_message_describe(const struct srd_piece *piece, struct srd_data_header *header)
{
	const struct srd_message *message = piece->message;
	struct srd_channel *channel = message->channel;

	header->flow = cpu_to_be64(channel->sender.flow);
	header->source_port = channel->local_port;
	header->destination_port = channel->remote.port;
	header->message = htonl(message->number);
	header->message_lag = htons(message->number - oldest_number(&channel->sender));
	header->length = htonl(message->length);
	header->offset = htonl(piece->offset);
}
