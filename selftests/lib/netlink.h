/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough netlink for the library. Running ip or srdctl would take longer than most tests. */
#ifndef SELFTESTS_NETLINK_H
#define SELFTESTS_NETLINK_H

#include <linux/netlink.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct request {
	struct nlmsghdr header;
	char body[4096];
	/* The extended ack, if the socket asks for them. */
	char complaint[128];
	uint32_t bad_offset;
	uint32_t missing_type;
	/* A dump saw NLM_F_DUMP_INTR. */
	bool interrupted;
};

typedef void (*reply_handler)(const struct nlmsghdr *reply, void *context);

void request_start(struct request *request, int type, int flags, const void *head, size_t size);
void *request_append(struct request *request, const void *data, size_t size);
struct nlattr *request_put(struct request *request, int type, const void *data, size_t size);
void request_put_u32(struct request *request, int type, uint32_t value);
void request_put_string(struct request *request, int type, const char *text);
struct nlattr *nest_start(struct request *request, int type);
/* Also ends anything else that starts with a 16-bit length. */
void nest_end(struct request *request, void *nest);
/* Returns 0 or minus the kernel's error. The handler may be NULL. */
int request_send(int fd, struct request *request, reply_handler handler, void *context);
/* The payload of a reply's attribute, or NULL. */
const void *reply_find(const struct nlmsghdr *reply, size_t head_size, int type);

#endif
