/* SPDX-License-Identifier: GPL-2.0 */
/* Our calls into the stack, for a hook that they reach. All of it needs bottom halves off. */
#ifndef SRD_WIRE_NESTING_H
#define SRD_WIRE_NESTING_H

#include "core/address.h"

/* One such call, on whose stack it lies. */
struct srd_nesting {
	const struct srd_hosts *hosts;	/* whom it is for; NULL if it holds a peer's lock */
	const struct srd_nesting *outer;
};

void srd_nesting_enter(struct srd_nesting *call, const struct srd_hosts *hosts);
void srd_nesting_leave(const struct srd_nesting *call);
bool srd_nesting_forbids(const struct srd_hosts *hosts);

#endif /* SRD_WIRE_NESTING_H */
