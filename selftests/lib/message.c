// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "link.h"
#include "message.h"
#include "socket.h"

#define LARGEST		(17 * MIB)

/* In the first word of a message whose last bytes are the mark instead. */
#define ENDS_MARKED	0x8000000000000000

static const char mark[] = { MARKED_BYTE, MARKED_BYTE, MARKED_BYTE, MARKED_BYTE };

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

static void write_words(void *buffer, uint64_t word, int size)
{
	require(size >= SMALLEST);
	for (; size >= 8; size -= 8, buffer += 8, word = next_word(word))
		memcpy(buffer, &word, 8);
	memcpy(buffer, &word, size);
}

void message_write(void *buffer, int number, int size)
{
	write_words(buffer, first_word(number, size), size);
}

int message_check(const void *buffer, int size)
{
	uint64_t word, seen;
	int number, at;

	require(size >= SMALLEST);
	memcpy(&word, buffer, 8);
	number = (uint32_t)word;
	if ((word & ~ENDS_MARKED) != first_word(number, size))
		fail("message %d has %d bytes instead of %d", number, size, (int)(word >> 32));
	if (word & ENDS_MARKED) {
		size -= sizeof(mark);
		require(!memcmp(buffer + size, mark, sizeof(mark)));
	}
	for (at = 0; at + 8 <= size; at += 8, word = next_word(word)) {
		memcpy(&seen, buffer + at, 8);
		if (seen != word)
			fail("message %d, of %d bytes, differs at %d", number, size, at);
	}
	if (memcmp(buffer + at, &word, size - at))
		fail("message %d, of %d bytes, differs at its end", number, size);
	return number;
}

static int send_scratch(int fd, const union address *to, uint64_t cookie, int size, int flags,
			struct ancillary extra)
{
	struct ancillary all =
		ancillary_join(ancillary(SOL_SRD, SRD_COOKIE, &cookie, sizeof(cookie)), extra);
	struct iovec data = { scratch(), size };
	struct msghdr header = {
		.msg_name = (void *)to,
		.msg_namelen = to ? address_size(*to) : 0,
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = all.items,
		.msg_controllen = all.size,
	};
	int sent = result(sendmsg(fd, &header, flags));

	require(sent < 0 || sent == size);
	return sent < 0 ? sent : 0;
}

int try_send_with(int fd, const union address *to, int number, int size, int flags,
		  struct ancillary extra)
{
	require(size <= LARGEST);
	message_write(scratch(), number, size);
	return send_scratch(fd, to, number, size, flags, extra);
}

int try_send(int fd, const union address *to, int number, int size, int flags)
{
	return try_send_with(fd, to, number, size, flags, NO_ANCILLARY);
}

void send_with(int fd, const union address *to, int number, int size, struct ancillary extra)
{
	int error = try_send_with(fd, to, number, size, 0, extra);

	if (error)
		fail("sending message %d, of %d bytes: %s", number, size, strerror(-error));
}

void send_one(int fd, const union address *to, int number, int size)
{
	send_with(fd, to, number, size, NO_ANCILLARY);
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
	require(send_scratch(fd, to, 0, size, 0, NO_ANCILLARY) == 0);
}

void send_marked_end(int fd, const union address *to, int number, int size, struct ancillary extra)
{
	write_words(scratch(), first_word(number, size) | ENDS_MARKED, size - sizeof(mark));
	memcpy(scratch() + size - sizeof(mark), mark, sizeof(mark));
	require(send_scratch(fd, to, number, size, 0, extra) == 0);
}

void receive_marked(int fd, int size)
{
	unsigned char *buffer = scratch();

	require(becomes(fd, POLLIN, DEADLINE));
	require(must(recv(fd, buffer, LARGEST, MSG_DONTWAIT)) == size);
	for (int i = 0; i < size; i++)
		require(buffer[i] == MARKED_BYTE);
}

static int try_receive_with(int fd, struct message *message, int flags, struct ancillary *extra)
{
	struct iovec data = { scratch(), LARGEST };
	struct msghdr header = {
		.msg_name = &message->from,
		.msg_namelen = sizeof(message->from),
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = extra->items,
		.msg_controllen = sizeof(extra->items),
	};

	message->size = result(recvmsg(fd, &header, flags));
	if (message->size >= 0) {
		require(header.msg_namelen == address_size(message->from));
		message->number = message_check(scratch(), message->size);
		extra->size = header.msg_controllen;
	}
	return message->size;
}

int try_receive(int fd, struct message *message, int flags)
{
	struct ancillary ignored;

	return try_receive_with(fd, message, flags, &ignored);
}

struct message receive_with(int fd, struct ancillary *extra)
{
	struct message message;

	while (try_receive_with(fd, &message, MSG_DONTWAIT, extra) == -EAGAIN)
		if (!becomes(fd, POLLIN | POLLERR, DEADLINE))
			fail("no message came");
	if (message.size < 0)
		fail("receiving: %s", strerror(-message.size));
	return message;
}

struct message receive(int fd)
{
	struct ancillary ignored;

	return receive_with(fd, &ignored);
}

bool receive_tells_gap(int fd, int number)
{
	struct ancillary extra;
	int seen = receive_with(fd, &extra).number, gap = 0;

	if (seen != number)
		fail("message %d came instead of %d", seen, number);
	if (ancillary_get(&extra, SOL_SRD, SRD_GAP, &gap, sizeof(gap)))
		require(gap == 1);
	return gap;
}

void receive_in_order(int fd, int first, int count)
{
	for (int number = first; number < first + count; number++)
		if (receive_tells_gap(fd, number))
			fail("message %d came after a gap", number);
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

void read_receipts(int fd, int first, int count)
{
	bool *seen = calloc(count, sizeof(*seen));

	for (int total = 0; total < count;) {
		struct receipts batch = next_receipts(fd, MOST_RECEIPTS);

		for (int i = 0; i < batch.count; i++)
			tick_off(seen, batch.cookies[i], first, count);
		total += batch.count;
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
