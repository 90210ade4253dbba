// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>

#include "wire/nesting.h"

/* A carried packet is sent on the same stack. This allows for tunnels under and over a VXLAN. */
#define NESTING_MAX	2

static DEFINE_PER_CPU(const struct srd_nesting *, innermost);

__always_inline void srd_nesting_enter(struct srd_nesting *call, const struct srd_hosts *hosts)
{
	call->hosts = hosts;
	call->outer = this_cpu_read(innermost);
	this_cpu_write(innermost, call);
}

__always_inline void srd_nesting_leave(const struct srd_nesting *call)
{
	this_cpu_write(innermost, call->outer);
}

/*
 * Is it unsafe to send between @hosts from here? Our own packet in disguise, as
 * from IPsec in UDP, would be carried without end.
 */
bool srd_nesting_forbids(const struct srd_hosts *hosts)
{
	const struct srd_nesting *call;
	u32 depth = 0;

	for (call = this_cpu_read(innermost); call; call = call->outer)
		if (!call->hosts || ++depth == NESTING_MAX ||
		    (ipv6_addr_equal(&call->hosts->local, &hosts->local) &&
		     ipv6_addr_equal(&call->hosts->remote, &hosts->remote)))
			return true;
	return false;
}
