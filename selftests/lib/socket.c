// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#include "check.h"
#include "control.h"
#include "socket.h"

#include <linux/errqueue.h>
#include <linux/sockios.h>

int srd_open(struct host *host)
{
	int fd = host_socket(host, module_parameter("family"), SOCK_DGRAM, 0);

	if (fd < 0)
		fail("opening an SRD socket: %s", strerror(-fd));
	return fd;
}

int srd_bound(struct host *host, union address address)
{
	int fd = srd_open(host);

	must(bind(fd, &address.any, address_size(address)));
	return fd;
}

int try_bind(int fd, union address address)
{
	return result(bind(fd, &address.any, address_size(address)));
}

int try_connect(int fd, union address address)
{
	return result(connect(fd, &address.any, address_size(address)));
}

int try_cancel(int fd, union address address)
{
	return result(setsockopt(fd, SOL_SRD, SRD_CANCEL, &address, address_size(address)));
}

union address local_address(int fd)
{
	union address local = {};
	socklen_t size = sizeof(local);

	must(getsockname(fd, &local.any, &size));
	require(size == address_size(local));
	return local;
}

int try_option(int fd, int level, int name, int value)
{
	return result(setsockopt(fd, level, name, &value, sizeof(value)));
}

void set_option(int fd, int level, int name, int value)
{
	must(setsockopt(fd, level, name, &value, sizeof(value)));
}

int get_option(int fd, int level, int name)
{
	socklen_t size = sizeof(int);
	int value;

	must(getsockopt(fd, level, name, &value, &size));
	require(size == sizeof(int));
	return value;
}

void set_timeout(int fd, int name, int64_t time)
{
	struct timeval value = { time / SECOND, time % SECOND / 1000 };

	must(setsockopt(fd, SOL_SOCKET, name, &value, sizeof(value)));
}

void set_send_buffer(int fd, int size)
{
	set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, size / 2);
}

void set_receive_buffer(int fd, int size)
{
	set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, size / 2);
}

int unacknowledged(int fd)
{
	int size;

	must(ioctl(fd, SIOCOUTQ, &size));
	return size;
}

int next_size(int fd)
{
	int size;

	must(ioctl(fd, FIONREAD, &size));
	return size;
}

int events(int fd)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN | POLLOUT };

	must(poll(&entry, 1, 0));
	return entry.revents;
}

bool becomes(int fd, int event, int64_t time)
{
	struct pollfd entry = { .fd = fd, .events = event };
	int64_t start = now();

	must(poll(&entry, 1, time / MS));
	/* poll() looks once more when its time is up, which would hide a lost wake-up. */
	if (entry.revents && time >= DEADLINE && now() - start >= time)
		fail("nothing woke poll() for event %#x", event);
	return entry.revents & event;
}

struct report next_report(int fd)
{
	struct cmsghdr control[16], *item;
	struct sock_extended_err error = {};
	struct report report = {};
	struct msghdr header = {
		.msg_name = &report.to,
		.msg_namelen = sizeof(report.to),
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};

	require(becomes(fd, POLLERR, DEADLINE));
	require(must(recvmsg(fd, &header, MSG_ERRQUEUE)) == 0);
	require(header.msg_flags == MSG_ERRQUEUE);
	require(header.msg_namelen == address_size(report.to));
	for (item = CMSG_FIRSTHDR(&header); item; item = CMSG_NXTHDR(&header, item)) {
		require(item->cmsg_level == SOL_SRD);
		if (item->cmsg_type == SRD_RECVERR) {
			require(item->cmsg_len >= CMSG_LEN(sizeof(error)));
			memcpy(&error, CMSG_DATA(item), sizeof(error));
		} else {
			require(item->cmsg_type == SRD_COOKIE);
			require(item->cmsg_len == CMSG_LEN(sizeof(report.cookie)));
			memcpy(&report.cookie, CMSG_DATA(item), sizeof(report.cookie));
		}
	}
	report.error = error.ee_errno;
	require(report.error);
	return report;
}
