// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "check.h"
#include "netlink.h"

void request_start(struct request *request, int type, int flags, const void *head, size_t size)
{
	memset(request, 0, sizeof(*request));
	request->header.nlmsg_len = NLMSG_HDRLEN;
	request->header.nlmsg_type = type;
	request->header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	request_append(request, head, size);
}

static char *request_end(struct request *request)
{
	return (char *)request + request->header.nlmsg_len;
}

void *request_append(struct request *request, const void *data, size_t size)
{
	char *place = request_end(request);

	request->header.nlmsg_len += NLMSG_ALIGN(size);
	require(request->header.nlmsg_len <= offsetof(struct request, complaint));
	return memcpy(place, data, size);
}

struct nlattr *request_put(struct request *request, int type, const void *data, size_t size)
{
	struct nlattr head = { .nla_len = NLA_HDRLEN + size, .nla_type = type };
	struct nlattr *attribute = request_append(request, &head, sizeof(head));

	request_append(request, data, size);
	return attribute;
}

void request_put_u32(struct request *request, int type, uint32_t value)
{
	request_put(request, type, &value, sizeof(value));
}

void request_put_string(struct request *request, int type, const char *text)
{
	request_put(request, type, text, strlen(text) + 1);
}

struct nlattr *nest_start(struct request *request, int type)
{
	return request_put(request, type | NLA_F_NESTED, "", 0);
}

void nest_end(struct request *request, void *nest)
{
	*(uint16_t *)nest = request_end(request) - (char *)nest;
}

static void read_extended_ack(struct request *request, const struct nlmsghdr *ack)
{
	size_t head = ack->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr);
	const uint32_t *offset, *missing;
	const char *text;

	if (ack->nlmsg_type == NLMSG_ERROR && !(ack->nlmsg_flags & NLM_F_CAPPED))
		head += request->header.nlmsg_len - NLMSG_HDRLEN;
	text = reply_find(ack, head, NLMSGERR_ATTR_MSG);
	offset = reply_find(ack, head, NLMSGERR_ATTR_OFFS);
	missing = reply_find(ack, head, NLMSGERR_ATTR_MISS_TYPE);
	snprintf(request->complaint, sizeof(request->complaint), "%s", text ?: "");
	request->bad_offset = offset ? *offset : 0;
	request->missing_type = missing ? *missing : 0;
}

int request_send(int fd, struct request *request, reply_handler handler, void *context)
{
	struct nlmsghdr buffer[32 * KIB / sizeof(struct nlmsghdr)], *reply;
	int size;

	must(send(fd, request, request->header.nlmsg_len, 0));
	for (;;) {
		size = must(recv(fd, buffer, sizeof(buffer), 0));
		for (reply = buffer; NLMSG_OK(reply, size); reply = NLMSG_NEXT(reply, size)) {
			request->interrupted |= reply->nlmsg_flags & NLM_F_DUMP_INTR;
			if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE) {
				read_extended_ack(request, reply);
				return *(int *)NLMSG_DATA(reply);
			}
			if (handler)
				handler(reply, context);
		}
	}
}

const void *reply_find(const struct nlmsghdr *reply, size_t head_size, int type)
{
	size_t offset = NLMSG_SPACE(head_size);

	while (offset < reply->nlmsg_len) {
		const struct nlattr *attribute = (const void *)reply + offset;

		if ((attribute->nla_type & NLA_TYPE_MASK) == type)
			return attribute + 1;
		offset += NLA_ALIGN(attribute->nla_len);
	}
	return NULL;
}
