// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "link.h"
#include "message.h"
#include "socket.h"

#define LARGEST		(17 * MIB)

/* One for each thread. Only the pages that are used cost anything. */
static void *scratch(void)
{
	static __thread void *buffer;

	if (!buffer)
		buffer = malloc(LARGEST);
	require(buffer);
	return buffer;
}

static uint64_t first_word(int number, int size)
{
	return (uint64_t)size << 32 | (uint32_t)number;
}

static uint64_t next_word(uint64_t word)
{
	return (word ^ word >> 29) * 0x9e3779b97f4a7c15 + 1;
}

void message_write(void *buffer, int number, int size)
{
	uint64_t word = first_word(number, size);

	require(size >= SMALLEST);
	for (; size >= 8; size -= 8, buffer += 8, word = next_word(word))
		memcpy(buffer, &word, 8);
	memcpy(buffer, &word, size);
}

int message_check(const void *buffer, int size)
{
	uint64_t word, seen;
	int number, at;

	require(size >= SMALLEST);
	memcpy(&word, buffer, 8);
	number = (uint32_t)word;
	if (word != first_word(number, size))
		fail("message %d has %d bytes instead of %d", number, size, (int)(word >> 32));
	for (at = 0; at + 8 <= size; at += 8, word = next_word(word)) {
		memcpy(&seen, buffer + at, 8);
		if (seen != word)
			fail("message %d, of %d bytes, differs at %d", number, size, at);
	}
	if (memcmp(buffer + at, &word, size - at))
		fail("message %d, of %d bytes, differs at its end", number, size);
	return number;
}

static int send_scratch(int fd, const union address *to, uint64_t cookie, int size, int flags)
{
	struct cmsghdr control[2] = { { CMSG_LEN(sizeof(cookie)), SOL_SRD, SRD_COOKIE } };
	struct iovec data = { scratch(), size };
	struct msghdr header = {
		.msg_name = (void *)to,
		.msg_namelen = to ? address_size(*to) : 0,
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = CMSG_SPACE(sizeof(cookie)),
	};
	int sent;

	memcpy(&control[1], &cookie, sizeof(cookie));
	sent = result(sendmsg(fd, &header, flags));
	require(sent < 0 || sent == size);
	return sent < 0 ? sent : 0;
}

int try_send(int fd, const union address *to, int number, int size, int flags)
{
	require(size <= LARGEST);
	message_write(scratch(), number, size);
	return send_scratch(fd, to, number, size, flags);
}

void send_one(int fd, const union address *to, int number, int size)
{
	int error = try_send(fd, to, number, size, 0);

	if (error)
		fail("sending message %d, of %d bytes: %s", number, size, strerror(-error));
}

void send_many(int fd, const union address *to, int first, int count, int size)
{
	for (int i = 0; i < count; i++)
		send_one(fd, to, first + i, size);
}

int send_until_full(int fd, const union address *to, int first, int size)
{
	for (int count = 0; count < 20000; count++) {
		int error = try_send(fd, to, first + count, size, MSG_DONTWAIT);

		if (error == -EAGAIN)
			return count;
		if (error)
			fail("sending message %d: %s", first + count, strerror(-error));
	}
	fail("the send buffer never filled");
}

void send_marked(int fd, const union address *to, int size)
{
	memset(scratch(), MARKED_BYTE, size);
	require(send_scratch(fd, to, 0, size, 0) == 0);
}

void receive_marked(int fd, int size)
{
	unsigned char *buffer = scratch();

	require(becomes(fd, POLLIN, DEADLINE));
	require(must(recv(fd, buffer, LARGEST, MSG_DONTWAIT)) == size);
	for (int i = 0; i < size; i++)
		require(buffer[i] == MARKED_BYTE);
}

int try_receive(int fd, struct message *message, int flags)
{
	socklen_t from_size = sizeof(message->from);

	message->size = result(recvfrom(fd, scratch(), LARGEST, flags, &message->from.any,
					&from_size));
	if (message->size >= 0) {
		require(from_size == address_size(message->from));
		message->number = message_check(scratch(), message->size);
	}
	return message->size;
}

struct message receive(int fd)
{
	struct message message;

	while (try_receive(fd, &message, MSG_DONTWAIT) == -EAGAIN)
		if (!becomes(fd, POLLIN | POLLERR, DEADLINE))
			fail("no message came");
	if (message.size < 0)
		fail("receiving: %s", strerror(-message.size));
	return message;
}

static void tick_off(bool *seen, int64_t number, int first, int count)
{
	if (number < first || number >= first + count)
		fail("message %ld is not among the %d from %d", number, count, first);
	if (seen[number - first])
		fail("message %ld came twice", number);
	seen[number - first] = true;
}

void receive_many(int fd, int first, int count)
{
	bool *seen = calloc(count, sizeof(*seen));

	for (int i = 0; i < count; i++)
		tick_off(seen, receive(fd).number, first, count);
	free(seen);
}

void read_reports(int fd, union address to, int error, int first, int count)
{
	bool *seen = calloc(count, sizeof(*seen));

	for (int i = 0; i < count; i++) {
		struct report report = next_report(fd);

		if (report.error != error)
			fail("message %lu failed with %s instead of %s", report.cookie,
			     strerrorname_np(report.error), strerrorname_np(error));
		require(same_address(report.to, to));
		tick_off(seen, report.cookie, first, count);
	}
	free(seen);
}

struct message deliver(int from, const union address *to, int receiver, int size)
{
	/* Far from the numbers that tests choose. */
	static int number = 1 << 30;
	int before = unacknowledged(from);
	struct message message;

	send_one(from, to, ++number, size);
	message = receive(receiver);
	if (message.number != number)
		fail("message %d came instead of %d", message.number, number);
	wait_until(unacknowledged(from) <= before);
	return message;
}
