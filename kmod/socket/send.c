// SPDX-License-Identifier: GPL-2.0
#include "socket/calls.h"
#include "socket/cgroup.h"
#include "socket/cmsg.h"
#include "socket/name.h"
#include "socket/sndbuf.h"
#include "socket/source.h"

#define BATCHES_MAX	1024

/*
 * sendmmsg() discards an error once it has sent a message, so a failure that
 * we return then must stay for the next call. Its only sign is MSG_BATCH on
 * the message before, so we note which threads last sent one.
 */
struct srd_batch {
	struct list_head node;
	pid_t thread;
};

static struct srd_batch *find_batch(struct srd_sock *ssk)
{
	struct srd_batch *batch;

	list_for_each_entry(batch, &ssk->sndbuf.batches, node)
		if (batch->thread == current->pid)
			return batch;
	return NULL;
}

static void free_batch(struct srd_sock *ssk, struct srd_batch *batch)
{
	list_del(&batch->node);
	WRITE_ONCE(ssk->sndbuf.batch_count, ssk->sndbuf.batch_count - 1);
	kfree(batch);
}

/* Returns 1 if this thread is in the middle of a batch, 0 if not, or an error. */
static int enter_batch(struct srd_sock *ssk, bool more)
{
	struct srd_sndbuf *sndbuf = &ssk->sndbuf;
	struct srd_batch *batch;
	bool found;

	spin_lock_bh(&ssk->lock);
	found = find_batch(ssk);
	spin_unlock_bh(&ssk->lock);
	if (found || !more)
		return found;

	batch = kmalloc(sizeof(*batch), GFP_KERNEL);
	if (!batch)
		return -ENOMEM;
	batch->thread = current->pid;
	spin_lock_bh(&ssk->lock);
	/* A batch that faults between two messages leaves its note behind. */
	if (sndbuf->batch_count == BATCHES_MAX)
		free_batch(ssk, list_last_entry(&sndbuf->batches, struct srd_batch, node));
	list_add(&batch->node, &sndbuf->batches);
	WRITE_ONCE(sndbuf->batch_count, sndbuf->batch_count + 1);
	spin_unlock_bh(&ssk->lock);
	return 0;
}

static void leave_batch(struct srd_sock *ssk)
{
	struct srd_batch *batch;

	spin_lock_bh(&ssk->lock);
	batch = find_batch(ssk);
	if (batch)
		free_batch(ssk, batch);
	spin_unlock_bh(&ssk->lock);
}

/* No call is in progress. */
void srd_batches_purge(struct srd_sock *ssk)
{
	struct srd_batch *batch, *next;

	list_for_each_entry_safe(batch, next, &ssk->sndbuf.batches, node)
		free_batch(ssk, batch);
}

static int read_request(struct srd_sock *ssk, struct msghdr *msg, struct srd_request *request)
{
	request->terms.lifetime = READ_ONCE(ssk->terms.lifetime);
	request->terms.mode = READ_ONCE(ssk->terms.mode);
	request->terms.wants_receipt = READ_ONCE(ssk->terms.wants_receipt);
	request->cookie = 0;
	request->priority = READ_ONCE(ssk->sk.sk_priority);
	request->interface = 0;
	request->has_source = false;
	return unlikely(msg->msg_controllen) ? srd_cmsg_read(ssk, msg, request) : 0;
}

static int read_destination(struct srd_sock *ssk, const struct msghdr *msg, int interface,
			    struct srd_endpoint *remote)
{
	const struct sockaddr *name = msg->msg_name;
	int err;

	if (!name) {
		spin_lock_bh(&ssk->lock);
		*remote = ssk->remote;
		spin_unlock_bh(&ssk->lock);
		return remote->port ? 0 : -EDESTADDRREQ;
	}

	err = srd_name_destination(ssk, name, msg->msg_namelen, interface, remote);
	if (likely(err || READ_ONCE(ssk->local.port)))
		return err;
	lock_sock(&ssk->sk);
	err = srd_autobind(ssk, name->sa_family);
	release_sock(&ssk->sk);
	return err;
}

/* Unless it fails, takes over the caller's reference to @channel. */
static int send_on(struct srd_channel *channel, struct msghdr *msg, struct srd_claim *claim,
		   const struct srd_request *request)
{
	const struct srd_terms *terms = &request->terms;
	u32 step = READ_ONCE(channel->peer->step);
	struct srd_message *message;
	ktime_t deadline = 0;
	int err;

	if (unlikely(claim->length > srd_peer_setting(channel->peer, MAX_MESSAGE)) ||
	    (unlikely(srd_mode_is_stateless(terms->mode)) && claim->length > step))
		return -EMSGSIZE;
	err = srd_cgroup_filter_send(channel, claim->length);
	if (unlikely(err))
		return err;
	if (unlikely(terms->lifetime))
		deadline = ktime_add_safe(ktime_get(), min_t(u64, terms->lifetime, KTIME_MAX));

	err = srd_sndbuf_reserve(channel, claim,
				 sock_sndtimeo(channel->sk, msg->msg_flags & MSG_DONTWAIT));
	if (unlikely(err))
		return err;
	message = srd_message_create(&msg->msg_iter, claim->length, step);
	if (IS_ERR(message)) {
		srd_sndbuf_unreserve(channel, claim);
		return PTR_ERR(message);
	}

	message->cookie = request->cookie;
	message->charge = claim->charge;
	message->priority = request->priority;
	message->mode = terms->mode;
	message->wants_receipt = terms->wants_receipt && terms->mode != SRD_UNRELIABLE;
	message->deadline.expires = deadline;
	err = srd_channel_send(channel, message);
	if (unlikely(err)) {
		srd_message_put(message);
		srd_sndbuf_unreserve(channel, claim);
	}
	return err;
}

static int send_one(struct srd_sock *ssk, struct msghdr *msg, size_t length, bool keep_error)
{
	struct srd_claim claim = { .length = length, .keep_error = keep_error };
	struct srd_request request __uninitialized;
	struct srd_channel *channel;
	struct srd_endpoint remote;
	int err;

	if (unlikely(msg->msg_flags & MSG_OOB))
		return -EOPNOTSUPP;
	if (unlikely(length > SRD_MESSAGE_MAX))
		return -EMSGSIZE;
	err = read_request(ssk, msg, &request) ?:
	      read_destination(ssk, msg, request.interface, &remote);
	if (unlikely(err))
		return err;
	if (unlikely(request.has_source))
		channel = srd_sock_channel_from(ssk, &remote, &request.source, request.interface,
						keep_error);
	else
		channel = srd_sock_channel_to(ssk, &remote);
	if (IS_ERR(channel))
		return PTR_ERR(channel);

	claim.ordered = request.terms.mode == SRD_ORDERED;
	claim.urgent = request.priority;
	err = send_on(channel, msg, &claim, &request);
	if (unlikely(err))
		srd_channel_put(channel);
	return err ?: length;
}

int srd_sendmsg(struct socket *sock, struct msghdr *msg, size_t length)
{
	struct srd_sock *ssk = srd_sk(sock->sk);
	bool more = msg->msg_flags & MSG_BATCH;
	int result;

	if (likely(!more && !READ_ONCE(ssk->sndbuf.batch_count)))
		return send_one(ssk, msg, length, false);

	result = enter_batch(ssk, more);
	if (result >= 0)
		result = send_one(ssk, msg, length, result);
	if (result < 0 || !more)
		leave_batch(ssk);
	return result;
}
