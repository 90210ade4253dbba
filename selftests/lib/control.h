/* SPDX-License-Identifier: GPL-2.0 */
/* SRD's settings and counters. As with srdctl, asking opens the host's UDP port. */
#ifndef SELFTESTS_CONTROL_H
#define SELFTESTS_CONTROL_H

#include "host.h"

#define DEFAULT_UDP_PORT	4797

/* Any command of SRD's netlink family. Sending returns 0 or minus the error. */
void start_command(struct request *request, int command, int flags);
int send_command(struct host *host, struct request *request, reply_handler handler, void *context);

/* Values are in nanoseconds and bytes. Returns 0 or minus the error. */
int try_configure(struct host *host, const char *name, uint64_t value);
void configure(struct host *host, const char *name, uint64_t value);
uint64_t setting(struct host *host, const char *name);
uint64_t counter(struct host *host, const char *name);
/* The address family that netlink publishes, or -ENOENT if SRD is not registered there. */
int published_family(struct host *host);
/* A parameter of the loaded module, from sysfs. */
int module_parameter(const char *name);

#endif
