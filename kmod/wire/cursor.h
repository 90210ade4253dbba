/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads an skb from front to back. The kernel's own helpers start again from
 * the head for every call, which is quadratic over an aggregate.
 */
#ifndef SRD_WIRE_CURSOR_H
#define SRD_WIRE_CURSOR_H

#include <linux/skbuff.h>

#ifdef CONFIG_HIGHMEM
#error "SRD reads pages through the direct map, so it needs a kernel without HIGHMEM"
#endif

struct srd_cursor {
	const struct sk_buff *skb;
	const struct sk_buff *next;	/* in the fragment list */
	const u8 *data;
	u32 left;			/* at @data */
	u32 frag;			/* the next one of @skb */
};

static inline void srd_cursor_start(struct srd_cursor *cursor, const struct sk_buff *skb)
{
	*cursor = (struct srd_cursor){
		.skb = skb,
		.next = skb_shinfo(skb)->frag_list,
		.data = skb->data,
		.left = skb_headlen(skb),
	};
}

bool srd_cursor_refill(struct srd_cursor *cursor);
bool srd_cursor_gather(struct srd_cursor *cursor, void *to, u32 length);

/* Takes up to *@length contiguous bytes. Returns NULL if none can be read. */
static inline const void *srd_cursor_take(struct srd_cursor *cursor, u32 *length)
{
	const u8 *data;

	if (unlikely(!cursor->left) && !srd_cursor_refill(cursor))
		return NULL;
	data = cursor->data;
	*length = min(*length, cursor->left);
	cursor->data += *length;
	cursor->left -= *length;
	return data;
}

static inline bool srd_cursor_skip(struct srd_cursor *cursor, u32 length)
{
	while (unlikely(length > cursor->left)) {
		length -= cursor->left;
		cursor->left = 0;
		if (!srd_cursor_refill(cursor))
			return false;
	}
	cursor->data += length;
	cursor->left -= length;
	return true;
}

/* The next @length bytes, in place if they are contiguous and else in @spare. */
static inline const void *srd_cursor_view(struct srd_cursor *cursor, void *spare, u32 length)
{
	if (likely(cursor->left >= length))
		return srd_cursor_take(cursor, &length);
	return srd_cursor_gather(cursor, spare, length) ? spare : NULL;
}

static inline bool srd_cursor_copy(struct srd_cursor *cursor, void *to, u32 length)
{
	if (unlikely(cursor->left < length))
		return srd_cursor_gather(cursor, to, length);
	memcpy(to, cursor->data, length);
	return srd_cursor_skip(cursor, length);
}

#endif /* SRD_WIRE_CURSOR_H */
