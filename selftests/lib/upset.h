/* SPDX-License-Identifier: GPL-2.0 */
/* What can befall one side of mixed traffic. Choices come from random(). */
#ifndef SELFTESTS_UPSET_H
#define SELFTESTS_UPSET_H

#include "mixed.h"

enum upset_kind {
	LINK_DOWN, LINK_DELETED, ADDRESS_DELETED, ROUTE_DELETED, CPU_OFFLINE, HOST_DELETED,
	SILENCE, SMALL_MTU, READER_ASLEEP, SOCKETS_CLOSED, CANCELLED, PEERS_FLUSHED,
	SETTINGS_CHANGED, KEY_ROTATED, MODE_OFF, UPSET_KINDS
};

struct upset {
	const char *name;
	void (*strike)(struct side *side);
	void (*mend)(struct side *side);
};

extern const struct upset upsets[UPSET_KINDS];

bool upset_applies(enum upset_kind kind, const struct mixture *mixture);

#endif
