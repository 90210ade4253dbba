/* SPDX-License-Identifier: GPL-2.0 */
/* The send buffer, and how a sender learns of failures. */
#ifndef SRD_SOCKET_SNDBUF_H
#define SRD_SOCKET_SNDBUF_H

#include "socket/sock.h"

void srd_sndbuf_init(struct srd_sock *ssk);
u32 srd_sndbuf_charge_for(const struct srd_sock *ssk, u32 length);
int srd_sndbuf_reserve(struct srd_channel *channel, u32 length, u32 charge, long timeout,
		       bool keep_error);
void srd_sndbuf_unreserve(struct srd_channel *channel, u32 length, u32 charge);
void srd_sndbuf_resized(struct sock *sk);
struct srd_message *srd_sndbuf_take_report(struct srd_sock *ssk);
void srd_sndbuf_return_report(struct srd_message *report);
void srd_sndbuf_free_report(struct srd_message *report);
void srd_sndbuf_linger(struct srd_sock *ssk, long timeout);

/* Under the socket's lock. */
bool srd_sndbuf_writable(struct srd_sock *ssk);
void srd_sndbuf_set_remote(struct srd_sock *ssk, const struct srd_endpoint *remote);

static inline void srd_sndbuf_lapse(struct srd_sock *ssk, struct srd_account *account)
{
	account->error = 0;
	srd_count(srd_sock_net(ssk), errors_lapsed);
}

#endif /* SRD_SOCKET_SNDBUF_H */
