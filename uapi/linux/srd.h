/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The AF_SRD socket interface. See Documentation/sockets.rst. */
#ifndef _UAPI_LINUX_SRD_H
#define _UAPI_LINUX_SRD_H

#include <linux/types.h>

/* The default. /sys/module/srd/parameters/family holds the number in use. */
#define AF_SRD		18
#define PF_SRD		AF_SRD

/* The level of SRD's socket options and control messages. */
#define SOL_SRD		4797

/* Option, int: report each failed message on the error queue.
 * Also the type of a report's control message, a struct sock_extended_err.
 */
#define SRD_RECVERR	1
/* Control message, __u64: given to a send, and returned in its report. */
#define SRD_COOKIE	2
/* Option, set only, a socket address: fail all that is queued for it. */
#define SRD_CANCEL	3

#endif /* _UAPI_LINUX_SRD_H */
