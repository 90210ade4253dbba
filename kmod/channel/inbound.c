// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>
#include <linux/slab.h>

#include "channel/inbound.h"
#include "core/pool.h"
#include "wire/chain.h"

#define RECEIVED_RANGES_MAX	1024
/* The smallest fragments that a sender may cut come well within this. */
#define TRUESIZE_FACTOR		16
#define TRUESIZE_SLACK		SZ_16K

/* Where a run of packets lies in an skb. Payloads are one plain data header apart. */
struct fragment {
	u32 offset;	/* in the message */
	u32 length;
	u32 start;	/* in the skb */
	u32 step;
};

static struct srd_pool inbound_pool __ro_after_init;

static struct fragment *fragment_of(const struct sk_buff *skb)
{
	return (struct fragment *)skb->cb;
}

int srd_inbound_cache_create(void)
{
	return srd_pool_create(&inbound_pool, "srd_inbound", sizeof(struct srd_inbound));
}

void srd_inbound_cache_destroy(void)
{
	srd_pool_destroy(&inbound_pool);
}

struct srd_inbound *srd_inbound_create(u32 number, u32 length)
{
	struct srd_inbound *inbound = srd_pool_take(&inbound_pool, GFP_ATOMIC | __GFP_NOWARN);

	if (inbound) {
		memset(inbound, 0, sizeof(*inbound));
		inbound->number = number;
		inbound->length = length;
		refcount_set(&inbound->references, 1);
	}
	return inbound;
}

void srd_inbound_empty(struct srd_inbound *inbound)
{
	struct sk_buff *skb, *next;

	rbtree_postorder_for_each_entry_safe(skb, next, &inbound->fragments, rbnode) {
		/* The tree's node overlays these. */
		skb->next = NULL;
		skb->dev = NULL;
		consume_skb(skb);
	}
	inbound->fragments = RB_ROOT;
	srd_ranges_clear(&inbound->received);
}

void srd_inbound_free(struct srd_inbound *inbound)
{
	srd_inbound_empty(inbound);
	srd_pool_give(&inbound_pool, inbound);
}

static int copy_span(struct srd_cursor *cursor, struct iov_iter *to, u32 length)
{
	while (length) {
		u32 size = length;
		const void *from = srd_cursor_take(cursor, &size);

		if (!from || _copy_to_iter(from, size, to) != size)
			return -EFAULT;
		length -= size;
	}
	return 0;
}

/* Copies bytes @from to @end of the payload that @fragment finds in @skb. */
static int copy_fragment(const struct sk_buff *skb, const struct fragment *fragment, u32 from,
			 u32 end, struct iov_iter *to)
{
	const u32 gap = sizeof(struct srd_data_header);
	u32 skip = fragment->start + from + from / fragment->step * gap;
	u32 size = fragment->step - from % fragment->step;
	struct srd_cursor cursor;

	srd_cursor_start(&cursor, skb);
	for (; from < end; from += size, size = fragment->step, skip = gap) {
		size = min(size, end - from);
		if (!srd_cursor_skip(&cursor, skip) || copy_span(&cursor, to, size))
			return -EFAULT;
	}
	return 0;
}

/* Copies the first @length bytes of a whole message. */
int srd_inbound_copy(const struct srd_inbound *inbound, struct iov_iter *to, u32 length)
{
	struct sk_buff *skb = skb_rb_first(&inbound->fragments);
	u32 done = 0;

	for (; done < length; skb = skb_rb_next(skb)) {
		const struct fragment *fragment = fragment_of(skb);
		u32 end = min(fragment->offset + fragment->length, length);

		if (end <= done)
			continue;
		if (copy_fragment(skb, fragment, done - fragment->offset, end - fragment->offset,
				  to))
			return -EFAULT;
		done = end;
	}
	return 0;
}

/* The same, into the kernel's memory. */
bool srd_inbound_read(const struct srd_inbound *inbound, void *to, u32 length)
{
	const struct sk_buff *first = skb_rb_first(&inbound->fragments);
	const struct fragment *fragment = fragment_of(first);
	struct kvec vector = { to, length };
	struct srd_cursor cursor;
	struct iov_iter iter;

	if (likely(length <= fragment->step)) {
		srd_cursor_start(&cursor, first);
		return srd_cursor_skip(&cursor, fragment->start) &&
		       srd_cursor_copy(&cursor, to, length);
	}
	iov_iter_kvec(&iter, ITER_DEST, &vector, 1, length);
	return !srd_inbound_copy(inbound, &iter, length);
}

static bool lend_fragment(const struct sk_buff *skb, u32 from, struct srd_chain *chain)
{
	const struct fragment *fragment = fragment_of(skb);
	const u32 gap = sizeof(struct srd_data_header);
	u32 skip = fragment->start + from + from / fragment->step * gap;
	u32 size = fragment->step - from % fragment->step;
	struct srd_cursor cursor;

	srd_cursor_start(&cursor, skb);
	for (; from < fragment->length; from += size, size = fragment->step, skip = gap) {
		size = min(size, fragment->length - from);
		if (!srd_cursor_skip(&cursor, skip) || !srd_chain_borrow(chain, &cursor, size))
			return false;
	}
	return true;
}

/* Appends a whole message, from byte @from on, by reference. If it fails, @to is of no use. */
bool srd_inbound_lend(const struct srd_inbound *inbound, u32 from, struct sk_buff *to)
{
	struct sk_buff *skb = skb_rb_first(&inbound->fragments);
	struct srd_chain chain;
	bool done = true;

	srd_chain_start(&chain, to);
	for (; done && from < inbound->length; skb = skb_rb_next(skb)) {
		const struct fragment *fragment = fragment_of(skb);

		if (fragment->offset + fragment->length <= from)
			continue;
		done = lend_fragment(skb, from - fragment->offset, &chain);
		from = fragment->offset + fragment->length;
	}
	srd_chain_finish(&chain);
	to->truesize = max(to->truesize, inbound->truesize);
	return done;
}

/* A few bytes must not pin a large buffer for as long as nobody reads them. */
static struct sk_buff *compact(const struct sk_buff *skb, struct fragment *fragment)
{
	struct sk_buff *copy = alloc_skb(fragment->length, GFP_ATOMIC | __GFP_NOWARN);
	struct iov_iter to;
	struct kvec vector;

	if (!copy)
		return NULL;
	vector = (struct kvec){ skb_put(copy, fragment->length), fragment->length };
	iov_iter_kvec(&to, ITER_DEST, &vector, 1, vector.iov_len);
	if (copy_fragment(skb, fragment, 0, fragment->length, &to)) {
		kfree_skb(copy);
		return NULL;
	}
	fragment->start = 0;
	fragment->step = fragment->length;
	return copy;
}

static bool offset_less(struct rb_node *a, const struct rb_node *b)
{
	return fragment_of(rb_to_skb(a))->offset < fragment_of(rb_to_skb(b))->offset;
}

static int store(struct srd_net *sn, struct srd_inbound *inbound, struct srd_packet *packet)
{
	struct fragment fragment = {
		.offset = ntohl(packet->headers.data.offset),
		.length = packet->payload,
		.start = packet->start,
		.step = packet->step,
	};
	struct sk_buff *skb;

	if (inbound->truesize > inbound->length * TRUESIZE_FACTOR + TRUESIZE_SLACK)
		return -E2BIG;
	if (likely(packet->skb->truesize <= 2 * fragment.length + SZ_2K)) {
		skb = srd_packet_keep(packet);
	} else {
		srd_count(sn, rx_compacted);
		skb = compact(packet->skb, &fragment);
	}
	if (!skb)
		return -ENOMEM;

	*fragment_of(skb) = fragment;
	inbound->truesize += skb->truesize;
	rb_add(&skb->rbnode, &inbound->fragments, offset_less);
	return 0;
}

/*
 * Returns 0, -EEXIST if @packet brings nothing new, -ENOMEM or -ENOSPC if it
 * cannot be kept now, or -E2BIG if the message is in absurdly many pieces.
 */
int srd_inbound_add(struct srd_net *sn, struct srd_inbound *inbound, struct srd_packet *packet)
{
	u32 start = ntohl(packet->headers.data.offset), end = start + packet->payload;
	struct srd_ranges *received = &inbound->received;
	int err;

	if (packet->payload == inbound->length) {
		err = packet->payload ? store(sn, inbound, packet) : 0;
		inbound->whole = !err;
		return err;
	}

	if (srd_ranges_covers(received, start, end))
		return -EEXIST;
	if (!srd_ranges_reserve(received, start, end, RECEIVED_RANGES_MAX))
		return -ENOSPC;
	err = store(sn, inbound, packet);
	if (err)
		return err;
	srd_ranges_add(received, start, end, RECEIVED_RANGES_MAX);
	inbound->whole = srd_ranges_covers(received, 0, inbound->length);
	return 0;
}
