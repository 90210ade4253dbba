// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include "socket/channels.h"
#include "socket/sndbuf.h"

/* A message's own structures, and its share of a burst's and an skb's. */
#define MESSAGE_OVERHEAD	512

void srd_sndbuf_init(struct srd_sock *ssk)
{
	INIT_LIST_HEAD(&ssk->sndbuf.refused);
	INIT_LIST_HEAD(&ssk->sndbuf.reports);
	INIT_LIST_HEAD(&ssk->sndbuf.batches);
}

/* No message takes more than half, so that a huge one leaves room for other destinations. */
u32 srd_sndbuf_charge_for(const struct srd_sock *ssk, u32 length)
{
	return min_t(u32, length + MESSAGE_OVERHEAD, READ_ONCE(ssk->sk.sk_sndbuf) / 2);
}

static u64 free_space(const struct srd_sock *ssk)
{
	u64 size = READ_ONCE(ssk->sk.sk_sndbuf);

	return size - min(ssk->sndbuf.charged, size);
}

/* A destination may hold no more than stays free, so stuck ones cannot take it all. */
static u64 space_needed(const struct srd_account *account, u32 charge)
{
	return account->charged ? account->charged + charge : 1;
}

static void wake_writers(struct sock *sk)
{
	struct socket_wq *wq;

	rcu_read_lock();
	wq = rcu_dereference(sk->sk_wq);
	if (skwq_has_sleeper(wq))
		wake_up_interruptible_poll(&wq->wait, EPOLLOUT | EPOLLWRNORM | EPOLLWRBAND);
	sk_wake_async(sk, SOCK_WAKE_SPACE, POLL_OUT);
	rcu_read_unlock();
}

static void refuse(struct srd_sock *ssk, struct srd_account *account, u32 charge)
{
	struct srd_sndbuf *sndbuf = &ssk->sndbuf;

	if (list_empty(&sndbuf->refused))
		sndbuf->least_needed = U64_MAX;
	if (list_empty(&account->refused_node)) {
		list_add_tail(&account->refused_node, &sndbuf->refused);
		account->refused_charge = charge;
	}
	account->refused_charge = min(account->refused_charge, charge);
	sndbuf->least_needed = min(sndbuf->least_needed, space_needed(account, charge));
}

/* Returns whether a refused destination has room now, or an error to return instead. */
static bool review_refused(struct srd_sock *ssk)
{
	struct srd_sndbuf *sndbuf = &ssk->sndbuf;
	struct srd_account *account, *next;
	u64 free = free_space(ssk);
	bool found = false;

	if (likely(list_empty(&sndbuf->refused)) || free < sndbuf->least_needed)
		return false;

	sndbuf->least_needed = U64_MAX;
	list_for_each_entry_safe(account, next, &sndbuf->refused, refused_node) {
		u64 needed = space_needed(account, account->refused_charge);

		if (needed <= free || account->error) {
			list_del_init(&account->refused_node);
			sndbuf->stalled = false;
			found = true;
		} else {
			sndbuf->least_needed = min(sndbuf->least_needed, needed);
		}
	}
	return found;
}

static bool has_room(const struct srd_sock *ssk, const struct srd_account *account, u32 charge)
{
	return space_needed(account, charge) <= free_space(ssk);
}

/* Returns whether writers should be woken. */
static bool uncharge(struct srd_sock *ssk, struct srd_account *account, u32 charge)
{
	bool was_full = !free_space(ssk);

	account->charged -= charge;
	ssk->sndbuf.charged -= charge;
	if (unlikely(!list_empty(&account->refused_node)))
		ssk->sndbuf.least_needed = account->error ? 0 :
			min(ssk->sndbuf.least_needed,
			    space_needed(account, account->refused_charge));
	return review_refused(ssk) || (was_full && free_space(ssk));
}

bool srd_sndbuf_writable(struct srd_sock *ssk)
{
	struct srd_channel *channel;

	if (ssk->sndbuf.stalled || !free_space(ssk))
		return false;
	if (!ssk->remote.port)
		return true;

	/* With one destination, its share is the buffer. */
	srd_sock_for_each_channel(channel, ssk, &ssk->remote) {
		if (!has_room(ssk, &channel->account, MESSAGE_OVERHEAD)) {
			refuse(ssk, &channel->account, MESSAGE_OVERHEAD);
			return false;
		}
	}
	return true;
}

void srd_sndbuf_resized(struct sock *sk)
{
	struct srd_sock *ssk = srd_sk(sk);

	spin_lock_bh(&ssk->lock);
	review_refused(ssk);
	spin_unlock_bh(&ssk->lock);
	wake_writers(sk);
}

/* Under the socket's lock. */
static void age_error(struct srd_sock *ssk, struct srd_account *account)
{
	if (account->error && time_after_eq(jiffies, account->error_expiry))
		srd_sndbuf_lapse(ssk, account);
}

bool srd_sndbuf_age_error(struct srd_channel *channel)
{
	struct srd_sock *ssk = srd_sk(channel->sk);
	bool pending;

	spin_lock(&ssk->lock);
	age_error(ssk, &channel->account);
	pending = channel->account.error;
	spin_unlock(&ssk->lock);
	return pending;
}

/* A connected socket keeps its destination's error where recv, poll and SO_ERROR see it. */
static int take_error(struct srd_sock *ssk, struct srd_channel *channel, bool keep)
{
	struct srd_account *account = &channel->account;
	int error;

	if (unlikely(READ_ONCE(ssk->sk.sk_err)) && srd_sock_connected_to(ssk, &channel->remote)) {
		error = keep ? -READ_ONCE(ssk->sk.sk_err) : sock_error(&ssk->sk);
		if (error)
			return error;
	}
	age_error(ssk, account);
	error = account->error;
	if (!keep)
		account->error = 0;
	return -error;
}

static void set_error(struct srd_sock *ssk, struct srd_channel *channel, int error)
{
	u64 lifetime = srd_peer_setting(channel->peer, PEER_TIMEOUT);

	if (srd_sock_connected_to(ssk, &channel->remote)) {
		cmpxchg(&ssk->sk.sk_err, 0, error);
	} else {
		channel->account.error = channel->account.error ?: error;
		channel->account.error_expiry = jiffies + nsecs_to_jiffies(lifetime);
	}
}

/* Errors stay with their destination. */
void srd_sndbuf_set_remote(struct srd_sock *ssk, const struct srd_endpoint *remote)
{
	int error = ssk->remote.port ? -sock_error(&ssk->sk) : 0;
	struct srd_channel *channel = srd_sock_first_channel(ssk, &ssk->remote);

	ssk->remote = *remote;
	if (error && channel)
		set_error(ssk, channel, error);
	else if (error)
		srd_count(srd_sock_net(ssk), errors_lapsed);

	srd_sock_for_each_channel(channel, ssk, remote) {
		age_error(ssk, &channel->account);
		if (channel->account.error)
			set_error(ssk, channel, channel->account.error);
		channel->account.error = 0;
	}
}

static int try_reserve(struct srd_channel *channel, u32 length, u32 charge, bool may_wait,
		       bool keep_error)
{
	struct srd_sock *ssk = srd_sk(channel->sk);
	struct srd_sndbuf *sndbuf = &ssk->sndbuf;
	bool was_stalled = false;
	int err;

	spin_lock_bh(&ssk->lock);
	err = take_error(ssk, channel, keep_error);
	if (!err && unlikely(READ_ONCE(ssk->sk.sk_shutdown) & SEND_SHUTDOWN))
		err = -EPIPE;
	if (likely(!err && has_room(ssk, &channel->account, charge))) {
		channel->account.charged += charge;
		sndbuf->charged += charge;
		sndbuf->unfinished += length ?: 1;
		was_stalled = sndbuf->stalled;
		sndbuf->stalled = false;
	} else if (!err) {
		refuse(ssk, &channel->account, charge);
		sndbuf->stalled |= !may_wait;
		err = -EAGAIN;
	}
	spin_unlock_bh(&ssk->lock);

	if (unlikely(was_stalled))
		wake_writers(channel->sk);
	return err;
}

/* Waits up to @timeout for room. With @keep_error, a pending error is returned but not used up. */
int srd_sndbuf_reserve(struct srd_channel *channel, u32 length, u32 charge, long timeout,
		       bool keep_error)
{
	int err = try_reserve(channel, length, charge, timeout, keep_error);
	DEFINE_WAIT_FUNC(wait, woken_wake_function);

	if (likely(err != -EAGAIN) || !timeout)
		return err;

	add_wait_queue(sk_sleep(channel->sk), &wait);
	while ((err = try_reserve(channel, length, charge, timeout, keep_error)) == -EAGAIN &&
	       timeout) {
		if (signal_pending(current)) {
			err = sock_intr_errno(timeout);
			break;
		}
		timeout = wait_woken(&wait, TASK_INTERRUPTIBLE, timeout);
	}
	remove_wait_queue(sk_sleep(channel->sk), &wait);
	return err;
}

static void give_back(struct srd_channel *channel, u32 unfinished, u32 charge)
{
	struct srd_sock *ssk = srd_sk(channel->sk);
	bool wake;

	spin_lock_bh(&ssk->lock);
	ssk->sndbuf.unfinished -= unfinished;
	wake = uncharge(ssk, &channel->account, charge);
	spin_unlock_bh(&ssk->lock);
	if (wake)
		wake_writers(channel->sk);
}

void srd_sndbuf_unreserve(struct srd_channel *channel, u32 length, u32 charge)
{
	give_back(channel, length ?: 1, charge);
}

static void let_go(struct srd_message *message)
{
	srd_channel_put(message->channel);
	message->channel = NULL;
	srd_message_put(message);
}

void srd_sndbuf_finish(struct srd_channel *channel, struct list_head *messages, int error)
{
	struct srd_sock *ssk = srd_sk(channel->sk);
	struct srd_sndbuf *sndbuf = &ssk->sndbuf;
	struct srd_message *message, *next;
	u32 count = 0, charge = 0;
	bool wake, report, tell;

	spin_lock(&ssk->lock);
	list_for_each_entry(message, messages, node) {
		message->error = error;
		sndbuf->unfinished -= srd_message_span(message);
		charge += message->charge;
		count++;
	}
	report = error && ssk->report_errors && !ssk->closed;
	tell = report || (error && srd_sock_connected_to(ssk, &channel->remote));
	if (unlikely(error)) {
		srd_count_n(channel->peer->sn, tx_failed, count);
		if (ssk->closed)
			srd_count_n(channel->peer->sn, tx_orphans_failed, count);
		else if (!report)
			set_error(ssk, channel, error);
	}
	/* A report keeps its charge, which is what bounds them. */
	if (unlikely(report))
		list_splice_tail_init(messages, &sndbuf->reports);
	wake = (!report && uncharge(ssk, &channel->account, charge)) ||
	       (sndbuf->lingering && !sndbuf->unfinished);
	spin_unlock(&ssk->lock);

	if (wake)
		wake_writers(channel->sk);
	if (unlikely(tell))
		sk_error_report(channel->sk);
	list_for_each_entry_safe(message, next, messages, node)
		let_go(message);
}

struct srd_message *srd_sndbuf_take_report(struct srd_sock *ssk)
{
	struct srd_message *report;

	spin_lock_bh(&ssk->lock);
	report = list_first_entry_or_null(&ssk->sndbuf.reports, struct srd_message, node);
	if (report)
		list_del(&report->node);
	spin_unlock_bh(&ssk->lock);
	return report;
}

void srd_sndbuf_return_report(struct srd_message *report)
{
	struct sock *sk = report->channel->sk;
	struct srd_sock *ssk = srd_sk(sk);

	spin_lock_bh(&ssk->lock);
	list_add(&report->node, &ssk->sndbuf.reports);
	spin_unlock_bh(&ssk->lock);
	sk_error_report(sk);
}

void srd_sndbuf_free_report(struct srd_message *report)
{
	give_back(report->channel, 0, report->charge);
	let_go(report);
}

static bool start_lingering(struct srd_sock *ssk)
{
	bool drained;

	spin_lock_bh(&ssk->lock);
	ssk->sndbuf.lingering = true;
	drained = !ssk->sndbuf.unfinished;
	spin_unlock_bh(&ssk->lock);
	return drained;
}

void srd_sndbuf_linger(struct srd_sock *ssk, long timeout)
{
	wait_event_interruptible_timeout(*sk_sleep(&ssk->sk), start_lingering(ssk), timeout);
}
