/* SPDX-License-Identifier: GPL-2.0 */
/* Numbered messages. Each byte follows from the number and the size, so any change shows. */
#ifndef SELFTESTS_MESSAGE_H
#define SELFTESTS_MESSAGE_H

#include "ancillary.h"

/* Room for the number and the size. */
#define SMALLEST	8

struct message {
	int number;
	int size;
	union address from;
};

void message_write(void *buffer, int number, int size);
/* Returns the number. Fails the test unless the message is whole and unchanged. */
int message_check(const void *buffer, int size);

/* The cookie is the number. @to may be NULL. Returns 0 or minus the error. */
int try_send(int fd, const union address *to, int number, int size, int flags);
int try_send_with(int fd, const union address *to, int number, int size, int flags,
		  struct ancillary extra);
/* Sends the messages numbered from @first, and fails the test if one is refused. */
void send_many(int fd, const union address *to, int first, int count, int size);
void send_one(int fd, const union address *to, int number, int size);
void send_with(int fd, const union address *to, int number, int size, struct ancillary extra);
/* Sends messages numbered from @first until EAGAIN, and returns how many. */
int send_until_full(int fd, const union address *to, int first, int size);
/* Sends a message that link_block_marked() will stop. */
void send_marked(int fd, const union address *to, int size);
/* Sends a numbered message of which link_block_marked() will stop only the last packet. */
void send_marked_end(int fd, const union address *to, int number, int size, struct ancillary extra);

/* Returns the size or minus the error. */
int try_receive(int fd, struct message *message, int flags);
/* Waits for a message. */
struct message receive(int fd);
struct message receive_with(int fd, struct ancillary *extra);
/* Waits for message @number, and tells whether it came with SRD_GAP. */
bool receive_tells_gap(int fd, int number);
/* Fails the test unless these come next, in order and with no gap. */
void receive_in_order(int fd, int first, int count);
/* Fails the test unless the next messages are those numbered from @first, once each. */
void receive_many(int fd, int first, int count);
void receive_marked(int fd, int size);
/* Fails the test unless each of the @count reports has that error and a cookie of its own. */
void read_reports(int fd, union address to, int error, int first, int count);
/* The same for receipts, in however many batches they come. */
void read_receipts(int fd, int first, int count);

/* Sends one message, and waits until it has been both read and acknowledged. */
struct message deliver(int from, const union address *to, int receiver, int size);

#endif
