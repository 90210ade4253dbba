/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's fault injection, aimed at the module's allocations and copies alone. */
#ifndef SELFTESTS_INJECTION_H
#define SELFTESTS_INJECTION_H

#include "host.h"

/* How many stack frames may lie between the module and the fault. */
enum reach {
	OWN_CALLS = 6,		/* kmalloc(), alloc_skb(), a copy and the like */
	CALLS_BELOW = 9,	/* also what those that it calls need, such as a UDP socket */
};

bool injection_available(void);
/* Comes before the others. It still holds after the module is loaded again. */
void injection_aim(enum reach reach);
/* Ends all but fail_in_thread(). */
void injection_stop(void);

/* Fails this thread's @nth allocation or copy from now, counting from 1. */
void fail_in_thread(int nth);
/* Ends that, and tells whether it came to pass. */
bool failed_in_thread(void);

/* The same for slab allocations in any context, softirq included. Opens sockets on @host. */
void fail_anywhere(struct host *host, int nth);
bool failed_anywhere(void);

void fail_at_random(int slab_percent, int page_percent);

#endif
