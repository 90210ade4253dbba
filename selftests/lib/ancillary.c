// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "ancillary.h"
#include "check.h"

#include <linux/srd.h>

struct ancillary ancillary(int level, int type, const void *data, size_t size)
{
	struct cmsghdr head = { CMSG_LEN(size), level, type };
	struct ancillary made = { CMSG_SPACE(size) };

	require(made.size <= sizeof(made.items));
	memcpy(made.items, &head, sizeof(head));
	memcpy((char *)made.items + CMSG_LEN(0), data, size);
	return made;
}

struct ancillary ancillary_join(struct ancillary first, struct ancillary second)
{
	require(first.size + second.size <= sizeof(first.items));
	memcpy((char *)first.items + first.size, second.items, second.size);
	first.size += second.size;
	return first;
}

const void *ancillary_find(const struct ancillary *all, int level, int type, size_t *size)
{
	struct msghdr header = { .msg_control = (void *)all->items, .msg_controllen = all->size };
	const void *found = NULL;
	struct cmsghdr *item;

	for (item = CMSG_FIRSTHDR(&header); item; item = CMSG_NXTHDR(&header, item)) {
		if (item->cmsg_level != level || item->cmsg_type != type)
			continue;
		require(!found);
		found = CMSG_DATA(item);
		*size = item->cmsg_len - CMSG_LEN(0);
	}
	return found;
}

bool ancillary_get(const struct ancillary *all, int level, int type, void *data, size_t size)
{
	size_t seen_size = 0;
	const void *found = ancillary_find(all, level, type, &seen_size);

	if (!found)
		return false;
	require(seen_size == size);
	memcpy(data, found, size);
	return true;
}

struct ancillary with_mode(int mode)
{
	return ancillary(SOL_SRD, SRD_DELIVERY, &mode, sizeof(mode));
}

struct ancillary with_receipt(int wanted)
{
	return ancillary(SOL_SRD, SRD_RECEIPT, &wanted, sizeof(wanted));
}

struct ancillary with_deadline(uint64_t time)
{
	return ancillary(SOL_SRD, SRD_DEADLINE, &time, sizeof(time));
}

struct ancillary with_priority(uint32_t priority)
{
	return ancillary(SOL_SOCKET, SO_PRIORITY, &priority, sizeof(priority));
}

struct ancillary with_source(union address source, int link)
{
	struct in_pktinfo v4 = { .ipi_ifindex = link, .ipi_spec_dst = source.v4.sin_addr };
	struct in6_pktinfo v6 = { .ipi6_ifindex = link, .ipi6_addr = source.v6.sin6_addr };

	if (source.any.sa_family == AF_INET)
		return ancillary(IPPROTO_IP, IP_PKTINFO, &v4, sizeof(v4));
	return ancillary(IPPROTO_IPV6, IPV6_PKTINFO, &v6, sizeof(v6));
}
