/* SPDX-License-Identifier: GPL-2.0 */
/* SRD packets as bytes, laid out from Documentation/protocol.rst and not from the module. */
#ifndef SELFTESTS_DATAGRAM_H
#define SELFTESTS_DATAGRAM_H

#include "check.h"
#include "wire.h"

#define SEALED_FLAG	0x80
#define TAG_SIZE	16
#define SALT_SIZE	12
#define LABEL_SIZE	16
#define NONCE_SIZE	12
#define TRAILER_SIZE	(TAG_SIZE + LABEL_SIZE + NONCE_SIZE)

/* Offsets in the fixed header. */
enum {
	AT_TYPE = 1,
	AT_FLAGS = 2,
	AT_EXTENSION_WORDS = 3,
	AT_LAG = 4,
	AT_TOKEN = 8,
	AT_NUMBER = 16,
	AT_FLOW = 24,
	AT_SOURCE_PORT = 32,
	AT_DESTINATION_PORT = 34,
	AT_MESSAGE = 36,
	AT_MESSAGE_LAG = 40,
	AT_MODE = 42,
	AT_LENGTH = 44,
	AT_OFFSET = 48,
	DATA_HEADER_SIZE = 52,
};

enum extension { ACK_EXTENSION = 1, CHALLENGE_EXTENSION = 3, REFUSAL_EXTENSION = 9 };

enum refusal { NEEDS_KEY = 1, OTHER_KEYS, HAS_NO_KEY };

/* The payload of one UDP datagram. */
struct datagram {
	int size;
	uint8_t bytes[1500];
};

/* What one DATA packet says. Its payload is that part of message_write()'s message. */
struct data {
	uint64_t token;
	uint64_t number;
	int mode;
	int message;
	int length;
	int offset;
	int payload;
};

/* Big-endian integers of @size bytes. */
uint64_t get_field(const struct datagram *packet, int at, int size);
void set_field(struct datagram *packet, int at, int size, uint64_t value);

/* Of the fixed header and the extensions. */
int headers_size(const struct datagram *packet);
/* The extension's offset, or 0. */
int find_extension(const struct datagram *packet, enum extension type);
const uint8_t *label_of(const struct datagram *sealed);
const uint8_t *nonce_of(const struct datagram *sealed);

/* Neither is sealed. Data goes to PORT. */
struct datagram data_packet(struct data data);
struct datagram refusal_packet(enum refusal reason, uint64_t number);

#endif
