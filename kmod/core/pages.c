// SPDX-License-Identifier: GPL-2.0
#include <net/sock.h>

#include "core/pages.h"

/* Taking turns gives a page time to come back, which saves allocating and clearing one. */
#define PAGE_RING	8

/* Used with bottom halves off. */
struct page_ring {
	struct page_frag frags[PAGE_RING];
	u32 turn;
};

static DEFINE_PER_CPU(struct page_ring, page_rings);

/* Takes from @least bytes, which fit in a page, up to @most. Call with bottom halves off. */
__always_inline bool srd_pages_take(u32 least, u32 most, struct srd_span *span)
{
	struct page_ring *ring = this_cpu_ptr(&page_rings);
	struct page_frag *frag = &ring->frags[ring->turn];

	if (unlikely(!frag->page || frag->size - frag->offset < least)) {
		ring->turn = (ring->turn + 1) % PAGE_RING;
		frag = &ring->frags[ring->turn];
		if (!skb_page_frag_refill(PAGE_SIZE, frag, GFP_ATOMIC | __GFP_NOWARN))
			return false;
	}
	get_page(frag->page);
	span->page = frag->page;
	span->offset = frag->offset;
	span->length = min_t(u32, most, frag->size - frag->offset);
	frag->offset += ALIGN(span->length, SMP_CACHE_BYTES);
	return true;
}

/* As alloc_skb(), with bottom halves off. A slab object costs more: many kernels clear it. */
struct sk_buff *srd_pages_skb(u32 length)
{
	u32 size = SKB_DATA_ALIGN(length) + SKB_DATA_ALIGN(sizeof(struct skb_shared_info));
	struct srd_span span __uninitialized;
	struct sk_buff *skb;

	if (unlikely(size > PAGE_SIZE))
		return alloc_skb(length, GFP_ATOMIC | __GFP_NOWARN);
	if (unlikely(!srd_pages_take(size, size, &span)))
		return NULL;
	skb = build_skb(srd_span_address(&span), size);
	if (unlikely(!skb))
		put_page(span.page);
	return skb;
}

void srd_pages_free(void)
{
	int cpu, i;

	for_each_possible_cpu(cpu)
		for (i = 0; i < PAGE_RING; i++)
			if (per_cpu(page_rings, cpu).frags[i].page)
				put_page(per_cpu(page_rings, cpu).frags[i].page);
}
