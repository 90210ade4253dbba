// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "datagram.h"
#include "message.h"
#include "network.h"

#define VERSION		1
#define LAG_UNKNOWN	0xffff

static const int fixed_size[] = { [CONTROL] = 4, [PROBE] = 24, [DATA] = DATA_HEADER_SIZE };

uint64_t get_field(const struct datagram *packet, int at, int size)
{
	uint64_t value = 0;

	require(at + size <= packet->size);
	while (size--)
		value = value << 8 | packet->bytes[at++];
	return value;
}

void set_field(struct datagram *packet, int at, int size, uint64_t value)
{
	for (; size--; value >>= 8)
		packet->bytes[at + size] = value;
}

struct datagram with_field(struct datagram packet, int at, int size, uint64_t value)
{
	set_field(&packet, at, size, value);
	return packet;
}

struct datagram with_size(struct datagram packet, int size)
{
	require(size <= sizeof(packet.bytes));
	if (size > packet.size)
		memset(packet.bytes + packet.size, 0, size - packet.size);
	packet.size = size;
	return packet;
}

int fixed_header_size(enum packet_type type)
{
	require(type < PACKET_TYPES);
	return fixed_size[type];
}

int headers_size(const struct datagram *packet)
{
	return fixed_header_size(packet->bytes[AT_TYPE]) + 4 * packet->bytes[AT_EXTENSION_WORDS];
}

int find_extension(const struct datagram *packet, enum extension type)
{
	int end = headers_size(packet);

	for (int at = fixed_size[packet->bytes[AT_TYPE]]; at < end;) {
		if (packet->bytes[at] == type)
			return at;
		require(packet->bytes[at + 1]);
		at += 4 * packet->bytes[at + 1];
	}
	return 0;
}

const uint8_t *label_of(const struct datagram *sealed)
{
	return nonce_of(sealed) - LABEL_SIZE;
}

const uint8_t *nonce_of(const struct datagram *sealed)
{
	require(sealed->size > TRAILER_SIZE && sealed->bytes[AT_FLAGS] & SEALED_FLAG);
	return sealed->bytes + sealed->size - NONCE_SIZE;
}

struct datagram control_packet(void)
{
	return (struct datagram){ fixed_size[CONTROL], { VERSION, CONTROL } };
}

struct datagram probe_packet(uint64_t token, uint64_t number)
{
	struct datagram packet = { 28, { VERSION, PROBE, ACK_NOW_FLAG } };

	set_field(&packet, AT_LAG, 2, LAG_UNKNOWN);
	set_field(&packet, AT_TOKEN, 8, token);
	set_field(&packet, AT_NUMBER, 8, number);
	return packet;
}

struct datagram data_packet(struct data data)
{
	struct datagram packet = { DATA_HEADER_SIZE + data.payload, { VERSION, DATA } };
	int end = data.offset + data.payload;
	uint8_t *message = calloc(1, data.length + 1);

	require(message && end <= data.length && packet.size <= sizeof(packet.bytes));
	set_field(&packet, AT_LAG, 2, LAG_UNKNOWN);
	set_field(&packet, AT_TOKEN, 8, data.token);
	set_field(&packet, AT_NUMBER, 8, data.number);
	set_field(&packet, AT_FLOW, 8, data.flow ?: data.mode);
	set_field(&packet, AT_SOURCE_PORT, 2, PORT);
	set_field(&packet, AT_DESTINATION_PORT, 2, data.port ?: PORT);
	set_field(&packet, AT_MESSAGE, 4, data.message);
	set_field(&packet, AT_MESSAGE_LAG, 2, data.message - data.floor);
	set_field(&packet, AT_MODE, 1, data.mode);
	set_field(&packet, AT_MESSAGE_FLAGS, 1, data.message_flags);
	set_field(&packet, AT_LENGTH, 4, data.length);
	set_field(&packet, AT_OFFSET, 4, data.offset);
	if (data.length)
		message_write(message, data.message, data.length);
	memcpy(packet.bytes + DATA_HEADER_SIZE, message + data.offset, data.payload);
	free(message);
	return packet;
}

struct datagram refusal_packet(enum refusal reason, uint64_t number)
{
	struct datagram packet = { 16, { VERSION, CONTROL, 0, 3, REFUSAL_EXTENSION, 3, reason } };

	set_field(&packet, 8, 8, number);
	return packet;
}
