/* SPDX-License-Identifier: GPL-2.0 */
/* Packets of one flow of the scripted peer. */
#ifndef SELFTESTS_SCRIPT_FLOW_H
#define SELFTESTS_SCRIPT_FLOW_H

#include "script.h"

#define SIZE	100

/* What the next packets belong to. */
static struct data flow;

static inline struct datagram part(uint32_t message, int length, int offset, int payload)
{
	struct data data = flow;

	data.message = message;
	data.length = length;
	data.offset = offset;
	data.payload = payload;
	return script_data(data);
}

static inline struct datagram whole(uint32_t message)
{
	return part(message, SIZE, 0, SIZE);
}

#endif
