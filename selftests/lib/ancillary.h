/* SPDX-License-Identifier: GPL-2.0 */
/* The control messages of one send or receive, as a value. */
#ifndef SELFTESTS_ANCILLARY_H
#define SELFTESTS_ANCILLARY_H

#include <stdint.h>

#include "address.h"

struct ancillary {
	size_t size;
	uint64_t items[128];
};

#define NO_ANCILLARY	((struct ancillary){})

struct ancillary ancillary(int level, int type, const void *data, size_t size);
struct ancillary ancillary_join(struct ancillary first, struct ancillary second);
/* Returns the data of the one such message, and its size in @size, or NULL. */
const void *ancillary_find(const struct ancillary *all, int level, int type, size_t *size);
/* Fails the test if the message has another size. Returns whether it is there. */
bool ancillary_get(const struct ancillary *all, int level, int type, void *data, size_t size);

struct ancillary with_mode(int mode);
struct ancillary with_receipt(int wanted);
struct ancillary with_deadline(uint64_t time);
struct ancillary with_priority(uint32_t priority);
/* IP_PKTINFO or IPV6_PKTINFO, by the address's family. */
struct ancillary with_source(union address source, int link);

#endif
