/* SPDX-License-Identifier: GPL-2.0 */
/* One host that stands for a great many, by having all of 10.64.0.0/10. */
#ifndef SELFTESTS_CROWD_H
#define SELFTESTS_CROWD_H

#include "link.h"

/* Gives the addresses to the host at @own, and a route to them to the host at @other. */
void crowd_add(const struct link *own, const struct link *other);
union address crowd_address(int member, int port);

/* Bytes of slab, vmalloc and per-CPU memory that the whole kernel cannot reclaim. */
long kernel_memory(void);

#endif
