/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel as the module's lower layers use, for one thread and in virtual time. */
#ifndef FUZZ_KERNEL_KERNEL_H
#define FUZZ_KERNEL_KERNEL_H

#include "kernel/basics.h"
#include "kernel/memory.h"
#include "kernel/timers.h"
#include "kernel/network.h"
#include "kernel/skb.h"

/* Each input starts from the same time, random numbers and per-CPU data. */
void kernel_boot(void);
/* Between calls into the module: no lock is held, and a grace period passes. */
void kernel_rest(void);
/* Nothing may be left allocated or armed. */
void kernel_halt(void);

#endif
