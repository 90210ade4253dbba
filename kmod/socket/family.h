/* SPDX-License-Identifier: GPL-2.0 */
/* Registers the address family. */
#ifndef SRD_SOCKET_FAMILY_H
#define SRD_SOCKET_FAMILY_H

int srd_sock_cache_create(void);
void srd_sock_cache_destroy(void);
int srd_family_register(int family);
void srd_family_unregister(void);
int srd_family_number(void);

#endif /* SRD_SOCKET_FAMILY_H */
