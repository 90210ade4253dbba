// SPDX-License-Identifier: GPL-2.0
/* Chooses what a sender sends next. */
#include "channel/owner.h"
#include "peer/control.h"
#include "peer/schedule.h"

/* A receiver remembers a silent flow for three times as long. */
#define FLOW_IDLE	SRD_SECONDS(10)
/* A new flow begins here, so that message numbers never wrap. */
#define LAST_NUMBER	S32_MAX

static struct srd_sender *sender_of_flow(const struct rb_node *node)
{
	return rb_entry_safe(node, struct srd_sender, flow_node);
}

static bool sender_less(struct rb_node *a, const struct rb_node *b)
{
	return sender_of_flow(a)->flow < sender_of_flow(b)->flow;
}

static int sender_compare(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, flow = sender_of_flow(node)->flow;

	return (wanted > flow) - (wanted < flow);
}

struct srd_sender *srd_sender_find(struct srd_peer *peer, u64 flow)
{
	return sender_of_flow(rb_find(&flow, &peer->flows.senders, sender_compare));
}

static void reset_flow(struct srd_sender *sender)
{
	RB_CLEAR_NODE(&sender->flow_node);
	sender->next_number = 0;
	sender->allowance = SRD_UNLIMITED;
	sender->blocked = false;
	sender->retry_wait = 0;
}

void srd_sender_init(struct srd_sender *sender, struct srd_channel *channel, u8 mode, u32 priority)
{
	int i;

	sender->channel = channel;
	sender->source.sk = channel->sk;
	sender->source.mode = mode;
	sender->source.priority = priority;
	INIT_LIST_HEAD(&sender->source.node);
	INIT_LIST_HEAD(&sender->started);
	for (i = 0; i < SRD_LANES; i++) {
		INIT_LIST_HEAD(&sender->lanes[i].cleared);
		INIT_LIST_HEAD(&sender->lanes[i].parked);
		INIT_LIST_HEAD(&sender->lanes[i].waiting);
	}
	reset_flow(sender);
}

/* Only voids are started. The notice only lets the receiver free its state sooner. */
void srd_sender_close_flow(struct srd_sender *sender)
{
	struct srd_peer *peer = sender->channel->peer;

	if (RB_EMPTY_NODE(&sender->flow_node))
		return;
	srd_sender_drop_voids(sender);
	rb_erase(&sender->flow_node, &peer->flows.senders);
	reset_flow(sender);
	srd_control_close(peer, sender->flow);
}

void srd_sender_wake(struct srd_sender *sender)
{
	if (sender->source.unsent)
		srd_source_wake(sender->channel->peer, &sender->source);
}

void srd_sender_set_priority(struct srd_sender *sender, u32 priority)
{
	if (priority == sender->source.priority)
		return;
	srd_source_sleep(sender->channel->peer, &sender->source);
	sender->source.priority = priority;
	srd_sender_wake(sender);
}

/* An ordered message cannot pass those before it, so it lends them its priority. */
static void join_order(struct srd_sender *sender, struct srd_message *message)
{
	u32 level = srd_level(message->priority);

	if (sender->channel->gap)
		message->flags |= SRD_M_GAP;
	sender->channel->gap = false;
	sender->at_level[level]++;
	if (!sender->unfinished || level >= srd_level(sender->source.priority))
		srd_sender_set_priority(sender, message->priority);
}

void srd_sender_enqueue(struct srd_sender *sender, struct srd_message *message)
{
	struct srd_channel *channel = sender->channel;
	struct srd_peer *peer = channel->peer;

	message->sender = sender;
	if (srd_sender_is_ordered(sender))
		join_order(sender, message);
	if (!sender->unfinished++) {
		if (unlikely(peer->now - sender->progress_at > FLOW_IDLE))
			srd_sender_close_flow(sender);
		sender->progress_at = peer->now;
		srd_channel_check_by(channel, peer->now + srd_owner_patience(channel));
	}
	channel->unfinished++;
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
static bool start(struct srd_sender *sender, struct srd_message *message)
{
	struct srd_flows *flows = &sender->channel->peer->flows;

	/* An ordered flow ends where a message failed. */
	if (unlikely(sender->next_number == LAST_NUMBER || (message->flags & SRD_M_GAP))) {
		if (!list_empty(&sender->started))
			return false;
		srd_sender_close_flow(sender);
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
static struct srd_message *next_in_lane(struct srd_sender *sender, struct srd_lane *lane)
{
	struct srd_message *message;
	u32 cost;

	if (!list_empty(&lane->cleared))
		return list_first_entry(&lane->cleared, struct srd_message, node);
	if (unlikely(sender->blocked || sender->asking))
		return NULL;

	message = list_first_entry_or_null(&lane->parked, struct srd_message, node);
	if (likely(!message)) {
		message = list_first_entry_or_null(&lane->waiting, struct srd_message, node);
		if (!message || !start(sender, message))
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

/* Why @message may not go on the wire any more, or 0. */
static int obstacle(const struct srd_message *message)
{
	const struct srd_peer *peer = message->sender->channel->peer;

	if (unlikely(message->deadline.expires) && peer->now >= message->deadline.expires)
		return -ETIME;
	if (unlikely(srd_mode_is_stateless(message->mode)) &&
	    message->length > srd_peer_payload_limit(peer))
		return -EMSGSIZE;
	return 0;
}

bool srd_source_next(struct srd_source *source, u32 step, u32 count, struct srd_piece *piece)
{
	struct srd_sender *sender = container_of(source, struct srd_sender, source);
	int lane = sender->short_lead < step * count ? SRD_LANE_SHORT : SRD_LANE_LONG;
	struct srd_message *message = next_in_lane(sender, &sender->lanes[lane]);
	struct srd_peer *peer = sender->channel->peer;
	u32 before;
	int error;

	if (!message) {
		lane = !lane;
		message = next_in_lane(sender, &sender->lanes[lane]);
		if (!message) {
			srd_source_sleep(peer, source);
			return false;
		}
	}
	error = obstacle(message);
	if (unlikely(error)) {
		srd_sender_give_up(message, -error);
		return false;
	}

	before = message->next;
	srd_message_cut(message, step, message == sender->asking ? 1 : count, piece);
	srd_source_adjust(peer, source, before - message->next);
	if (!message->first_sent_at)
		message->first_sent_at = peer->now;
	if (message->next == srd_message_span(message)) {
		list_del_init(&message->node);
		/* Until now it has counted against its socket, as it would in a device's queue. */
		if (unlikely(message->borrowed))
			skb_orphan(message->borrowed);
	} else if (!before && message->state == SRD_MESSAGE_CLEARED) {
		list_move(&message->node, &sender->lanes[lane].cleared);
	}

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

	return message->state < SRD_MESSAGE_ACKED && piece->offset < message->next &&
	       !srd_ranges_covers(&message->acked, piece->offset,
				  piece->offset + (piece->length ?: 1));
}

bool srd_message_forsake(struct srd_message *message)
{
	int error = obstacle(message) ?: message->mode == SRD_UNRELIABLE ? -ECOMM : 0;

	if (error)
		srd_sender_give_up(message, -error);
	return error;
}

/* Each copy of an idempotent message that arrives is delivered. */
u32 srd_message_copies(const struct srd_message *message, u32 wanted)
{
	if (obstacle(message) || message->mode == SRD_UNRELIABLE)
		return 0;
	return message->mode == SRD_IDEMPOTENT ? min(wanted, 1U) : wanted;
}

struct srd_source *srd_message_source(struct srd_message *message)
{
	return &message->sender->source;
}

void srd_message_describe(const struct srd_piece *piece, struct srd_data_header *header)
{
	const struct srd_message *message = piece->message;
	struct srd_sender *sender = message->sender;

	header->flow = cpu_to_be64(sender->flow);
	header->source_port = sender->channel->local_port;
	header->destination_port = sender->channel->remote.port;
	header->message = htonl(message->number);
	header->message_lag = htons(message->number - oldest_number(sender));
	header->mode = message->mode;
	header->message_flags = message->flags;
	header->length = htonl(message->length);
	header->offset = htonl(piece->offset);
}
