// SPDX-License-Identifier: GPL-2.0
/* What compiled programs have taken from linux/srd.h. It is the same on every architecture. */
#include <stddef.h>

#include <linux/srd.h>

#define PIN(name, value) _Static_assert((name) == (value), #name)
#define PIN_FIELD(field, offset, size) \
	_Static_assert(offsetof(struct srd_info, field) == (offset) && \
		       sizeof(((struct srd_info *)0)->field) == (size), #field)

PIN(AF_SRD, 18);
PIN(PF_SRD, 18);
PIN(SOL_SRD, 4797);

PIN(SRD_RECVERR, 1);
PIN(SRD_COOKIE, 2);
PIN(SRD_CANCEL, 3);
PIN(SRD_DELIVERY, 4);
PIN(SRD_RECEIPT, 5);
PIN(SRD_DEADLINE, 6);
PIN(SRD_SHARE_PORT, 7);
PIN(SRD_INFO, 8);
PIN(SRD_GAP, 9);
PIN(SRD_ZEROCOPY, 10);

PIN(SRD_UNORDERED, 0);
PIN(SRD_ORDERED, 1);
PIN(SRD_IDEMPOTENT, 2);
PIN(SRD_UNRELIABLE, 3);

PIN_FIELD(address, 0, 128);
PIN_FIELD(rtt_ns, 128, 8);
PIN_FIELD(base_rtt_ns, 136, 8);
PIN_FIELD(packets_sent, 144, 8);
PIN_FIELD(packets_resent, 152, 8);
PIN_FIELD(packets_received, 160, 8);
PIN_FIELD(window, 168, 4);
PIN_FIELD(in_flight, 172, 4);
PIN_FIELD(mtu, 176, 4);
PIN_FIELD(packet_payload, 180, 4);
PIN_FIELD(paths, 184, 4);
PIN_FIELD(good_paths, 188, 4);
/* It may grow, but a 32-bit program must see the size that the kernel does. */
PIN(sizeof(struct srd_info) % 8, 0);
