/* SPDX-License-Identifier: GPL-2.0 */
/* Parts of pages, for packets that are built in softirq. */
#ifndef SRD_CORE_PAGES_H
#define SRD_CORE_PAGES_H

#include <linux/mm.h>
#include <linux/skbuff.h>

/* Holds a reference to its page. */
struct srd_span {
	struct page *page;
	u32 offset;
	u32 length;
};

static inline void *srd_span_address(const struct srd_span *span)
{
	return page_address(span->page) + span->offset;
}

bool srd_pages_take(u32 least, u32 most, struct srd_span *span);
struct sk_buff *srd_pages_skb(u32 length);
void srd_pages_free(void);

#endif /* SRD_CORE_PAGES_H */
