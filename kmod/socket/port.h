/* SPDX-License-Identifier: GPL-2.0 */
/* SRD's ports in a namespace. */
#ifndef SRD_SOCKET_PORT_H
#define SRD_SOCKET_PORT_H

#include "socket/sock.h"

int srd_ports_init(struct srd_net *sn);
void srd_ports_exit(struct srd_net *sn);

int srd_port_bind(struct srd_sock *ssk, sa_family_t family, const struct srd_endpoint *local);
void srd_port_unbind(struct srd_sock *ssk);
int srd_port_score(const struct srd_sock *ssk, const struct srd_arrival *arrival,
		   __be16 remote_port);

#endif /* SRD_SOCKET_PORT_H */
