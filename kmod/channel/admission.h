/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a new message its socket and its room. All of it is under the peer's lock. */
#ifndef SRD_CHANNEL_ADMISSION_H
#define SRD_CHANNEL_ADMISSION_H

#include "channel/owner.h"
#include "core/policy.h"

bool srd_admission_is_reply(struct srd_peer *peer, const struct srd_packet *packet);
struct srd_channel *srd_admission_find(struct srd_peer *peer, const struct srd_packet *packet,
				       enum srd_rejection *verdict);
enum srd_rejection srd_admission_begin(struct srd_channel *home, const struct srd_packet *packet,
				       enum srd_admission how, struct srd_inbound **inbound);
bool srd_admission_move(struct srd_inbound *inbound, const struct srd_packet *packet);
void srd_admission_abandon(struct srd_inbound *inbound);

static inline struct sock *srd_admission_socket(struct srd_peer *peer,
						const struct srd_packet *packet)
{
	const struct srd_data_header *data = &packet->headers.data;

	return srd_port_lookup(peer->sn, &packet->arrival, data->destination_port,
			       data->source_port);
}

/* Asked when a flow seeks a socket. srd_receivers_review() covers those that have one. */
static inline bool srd_admission_is_denied(struct srd_peer *peer, const struct srd_packet *packet)
{
	return !srd_policy_admits(peer->sn, &peer->hosts.remote,
				  packet->headers.data.destination_port) &&
	       !srd_admission_is_reply(peer, packet);
}

/* Is there a socket or a tunnel for @packet? */
static inline bool srd_admission_is_wanted(struct srd_peer *peer, const struct srd_packet *packet)
{
	if (unlikely(!packet->headers.data.destination_port))
		return srd_tunnel_takes(peer, packet);
	return srd_admission_socket(peer, packet);
}

/* The state that @packet needs could not be made. */
static inline enum srd_rejection srd_admission_ignore(struct srd_peer *peer,
						      const struct srd_packet *packet, int error)
{
	srd_drop_for_error(peer->sn, &peer->hosts, error, packet->count);
	return SRD_IGNORED;
}

static inline enum srd_rejection srd_admission_too_scattered(struct srd_peer *peer,
							     const struct srd_packet *packet)
{
	srd_peer_drop(peer, rx_too_scattered, packet->count);
	return SRD_IGNORED;
}

#endif /* SRD_CHANNEL_ADMISSION_H */
