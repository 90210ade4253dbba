// SPDX-License-Identifier: GPL-2.0
#include <linux/errqueue.h>
#include <linux/sched/signal.h>
#include <linux/srd.h>

#include "socket/calls.h"
#include "socket/name.h"
#include "socket/rcvbuf.h"
#include "socket/sndbuf.h"

static void write_name(struct srd_sock *ssk, struct msghdr *msg, const struct srd_channel *channel)
{
	if (msg->msg_name)
		msg->msg_namelen = srd_name_write(READ_ONCE(ssk->family), &channel->remote,
						  msg->msg_name);
}

static int receive_report(struct srd_sock *ssk, struct msghdr *msg)
{
	struct srd_message *report = srd_sndbuf_take_report(ssk);
	struct sock_extended_err error = { .ee_origin = SO_EE_ORIGIN_LOCAL };
	u64 cookie;
	int err;

	if (!report)
		return -EAGAIN;
	error.ee_errno = report->error;
	error.ee_info = report->length;
	/* Hardened usercopy refuses to copy from our own caches. */
	cookie = report->cookie;
	write_name(ssk, msg, report->channel);
	err = put_cmsg(msg, SOL_SRD, SRD_RECVERR, sizeof(error), &error) ?:
	      put_cmsg(msg, SOL_SRD, SRD_COOKIE, sizeof(cookie), &cookie);
	if (err) {
		srd_sndbuf_return_report(report);
		return err;
	}
	msg->msg_flags |= MSG_ERRQUEUE;
	srd_sndbuf_free_report(report);
	return 0;
}

/* NULL stands for the end of the stream. */
static struct srd_inbound *try_take(struct srd_sock *ssk, bool peek, bool may_wait)
{
	int err = sock_error(&ssk->sk);
	struct srd_inbound *inbound;

	if (unlikely(err))
		return ERR_PTR(err);
	inbound = srd_rcvbuf_take(ssk, peek);
	if (inbound || (may_wait && (READ_ONCE(ssk->sk.sk_shutdown) & RCV_SHUTDOWN)))
		return inbound;
	return ERR_PTR(-EAGAIN);
}

/* A reader must not use up a wake-up that is meant for a writer. */
static int wake_reader(struct wait_queue_entry *wait, unsigned int mode, int sync, void *key)
{
	bool for_readers = !key || (key_to_poll(key) & (EPOLLIN | EPOLLERR));

	return for_readers && autoremove_wake_function(wait, mode, sync, key);
}

static struct srd_inbound *wait_and_take(struct srd_sock *ssk, bool peek, long timeout)
{
	struct srd_inbound *inbound = try_take(ssk, peek, timeout);
	struct sock *sk = &ssk->sk;
	DEFINE_WAIT_FUNC(wait, wake_reader);

	while (inbound == ERR_PTR(-EAGAIN) && timeout) {
		if (signal_pending(current))
			return ERR_PTR(sock_intr_errno(timeout));

		/* One message wakes one reader, unless that reader will leave it there. */
		if (peek)
			prepare_to_wait(sk_sleep(sk), &wait, TASK_INTERRUPTIBLE);
		else
			prepare_to_wait_exclusive(sk_sleep(sk), &wait, TASK_INTERRUPTIBLE);
		if (list_empty(&ssk->rcvbuf.queue) && !READ_ONCE(sk->sk_err) &&
		    !(READ_ONCE(sk->sk_shutdown) & RCV_SHUTDOWN))
			timeout = schedule_timeout(timeout);
		finish_wait(sk_sleep(sk), &wait);
		inbound = try_take(ssk, peek, true);
	}
	return inbound;
}

int srd_recvmsg(struct socket *sock, struct msghdr *msg, size_t length, int flags)
{
	struct srd_sock *ssk = srd_sk(sock->sk);
	bool peek = flags & MSG_PEEK;
	struct srd_inbound *inbound;
	int result;

	if (unlikely(flags & MSG_ERRQUEUE))
		return receive_report(ssk, msg);
	inbound = wait_and_take(ssk, peek, sock_rcvtimeo(&ssk->sk, flags & MSG_DONTWAIT));
	if (IS_ERR_OR_NULL(inbound))
		return PTR_ERR_OR_ZERO(inbound);

	length = min_t(size_t, length, inbound->length);
	result = srd_inbound_copy(inbound, &msg->msg_iter, length);
	if (unlikely(result) && !peek) {
		srd_rcvbuf_return(ssk, inbound);
		return result;
	}
	if (likely(!result)) {
		if (length < inbound->length)
			msg->msg_flags |= MSG_TRUNC;
		write_name(ssk, msg, inbound->channel);
		result = flags & MSG_TRUNC ? inbound->length : length;
	}
	srd_rcvbuf_put(ssk, inbound);
	return result;
}
