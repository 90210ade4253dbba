/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the channel layer needs from the socket layer. All are called under a
 * peer's lock, and take the socket's.
 */
#ifndef SRD_CHANNEL_UPCALL_H
#define SRD_CHANNEL_UPCALL_H

#include "channel/channel.h"
#include "channel/inbound.h"

/* The socket that takes such packets, valid while bottom halves stay off; or NULL. */
struct sock *srd_port_lookup(struct srd_net *sn, const struct srd_arrival *arrival,
			     __be16 local_port, __be16 remote_port);

struct srd_channel *srd_sock_find_channel(struct sock *sk, const struct srd_peer *peer,
					  const struct srd_endpoint *remote);
/* Fails if the socket has closed. */
bool srd_sock_add_channel(struct srd_channel *channel);
/* Fails if the socket is open and still needs the channel. */
bool srd_sock_remove_channel(struct srd_channel *channel);

/* Takes over the finished @messages, which are linked by their nodes. */
void srd_sndbuf_finish(struct srd_channel *channel, struct list_head *messages, int error);
/* Lets an error lapse if its time has come. Returns whether one is still pending. */
bool srd_sndbuf_age_error(struct srd_channel *channel);

enum srd_rejection srd_rcvbuf_admit(struct srd_channel *channel, const struct srd_arrival *arrival,
				    u32 length);
void srd_rcvbuf_unreserve(struct srd_channel *channel, u32 length);
/* If it accepts @inbound, takes over both it and its reservation. */
enum srd_rejection srd_rcvbuf_deliver(struct srd_channel *channel, struct srd_inbound *inbound);

#endif /* SRD_CHANNEL_UPCALL_H */
