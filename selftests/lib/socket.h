/* SPDX-License-Identifier: GPL-2.0 */
/* SRD sockets. A function that returns int and is named try_ gives 0 or minus the error. */
#ifndef SELFTESTS_SOCKET_H
#define SELFTESTS_SOCKET_H

#include <poll.h>

#include "host.h"

#include <linux/srd.h>

/* One entry of the error queue. */
struct report {
	int error;
	uint64_t cookie;
	union address to;
};

int srd_open(struct host *host);
int srd_bound(struct host *host, union address address);
int try_bind(int fd, union address address);
int try_connect(int fd, union address address);
int try_cancel(int fd, union address address);
union address local_address(int fd);

int try_option(int fd, int level, int name, int value);
void set_option(int fd, int level, int name, int value);
int get_option(int fd, int level, int name);
/* Takes SO_RCVTIMEO or SO_SNDTIMEO. */
void set_timeout(int fd, int name, int64_t time);
/* The size is what getsockopt() will show, whatever the machine's limits are. */
void set_send_buffer(int fd, int size);
void set_receive_buffer(int fd, int size);

/* SIOCOUTQ and FIONREAD. */
int unacknowledged(int fd);
int next_size(int fd);

/* Which of POLLIN, POLLOUT and POLLERR hold now. */
int events(int fd);
/* Whether poll() reports the event within that time. */
bool becomes(int fd, int event, int64_t time);
/* Waits for a report, and checks its form. */
struct report next_report(int fd);

#endif
