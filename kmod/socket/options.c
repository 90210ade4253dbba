// SPDX-License-Identifier: GPL-2.0
#include <asm/ioctls.h>
#include <linux/sockios.h>
#include <linux/srd.h>

#include "socket/calls.h"
#include "socket/channels.h"
#include "socket/name.h"
#include "socket/rcvbuf.h"

static int cancel(struct srd_sock *ssk, sockptr_t value, unsigned int length)
{
	struct sockaddr_storage name;
	struct srd_endpoint remote;
	int err;

	if (length > sizeof(name))
		return -EINVAL;
	if (copy_from_sockptr(&name, value, length))
		return -EFAULT;
	err = srd_name_destination(ssk, &name, length, &remote);
	if (!err)
		srd_sock_visit_channels(ssk, &remote, srd_channel_cancel);
	return err;
}

static int set_flag(struct srd_sock *ssk, int level, sockptr_t value, unsigned int length)
{
	int flag, err = 0;

	if (length < sizeof(flag))
		return -EINVAL;
	if (copy_from_sockptr(&flag, value, sizeof(flag)))
		return -EFAULT;

	lock_sock(&ssk->sk);
	spin_lock_bh(&ssk->lock);
	if (level == SOL_SRD)
		ssk->report_errors = flag;
	else if (ssk->local.port)
		err = -EINVAL;
	else
		ssk->sk.sk_ipv6only = !!flag;
	spin_unlock_bh(&ssk->lock);
	release_sock(&ssk->sk);
	return err;
}

static bool is_flag(int level, int name)
{
	return (level == SOL_SRD && name == SRD_RECVERR) ||
	       (level == SOL_IPV6 && name == IPV6_V6ONLY);
}

int srd_setsockopt(struct socket *sock, int level, int name, sockptr_t value, unsigned int length)
{
	if (level == SOL_SRD && name == SRD_CANCEL)
		return cancel(srd_sk(sock->sk), value, length);
	if (is_flag(level, name))
		return set_flag(srd_sk(sock->sk), level, value, length);
	return -ENOPROTOOPT;
}

int srd_getsockopt(struct socket *sock, int level, int name, char __user *value,
		   int __user *length)
{
	struct srd_sock *ssk = srd_sk(sock->sk);
	int flag, size;

	if (!is_flag(level, name))
		return -ENOPROTOOPT;
	if (get_user(size, length))
		return -EFAULT;
	if (size < 0)
		return -EINVAL;

	spin_lock_bh(&ssk->lock);
	flag = level == SOL_SRD ? ssk->report_errors : ssk->sk.sk_ipv6only;
	spin_unlock_bh(&ssk->lock);
	size = min_t(int, size, sizeof(flag));
	return put_user(size, length) || copy_to_user(value, &flag, size) ? -EFAULT : 0;
}

int srd_ioctl(struct socket *sock, unsigned int command, unsigned long argument)
{
	struct srd_sock *ssk = srd_sk(sock->sk);
	int amount;

	switch (command) {
	case SIOCINQ:
		amount = srd_rcvbuf_next_length(ssk);
		break;
	case SIOCOUTQ:
		spin_lock_bh(&ssk->lock);
		amount = min_t(u64, ssk->sndbuf.unfinished, INT_MAX);
		spin_unlock_bh(&ssk->lock);
		break;
	default:
		return -ENOIOCTLCMD;
	}
	return put_user(amount, (int __user *)argument);
}
