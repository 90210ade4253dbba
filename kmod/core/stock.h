/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pages for messages. Allocating and clearing one costs as much as filling it,
 * so each CPU keeps those of the last second, and uses again what has come back.
 */
#ifndef SRD_CORE_STOCK_H
#define SRD_CORE_STOCK_H

#include <linux/mm_types.h>

int srd_stock_create(void);
void srd_stock_destroy(void);
/* As skb_page_frag_refill(). The page holds old data, so only what is written may be sent. */
bool srd_stock_refill(u32 size, struct page_frag *frag);

#endif /* SRD_CORE_STOCK_H */
