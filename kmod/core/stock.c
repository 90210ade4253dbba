// SPDX-License-Identifier: GPL-2.0
#include <net/sock.h>

#include "core/stock.h"

#define STOCK_PAGE_SIZE	(PAGE_SIZE << SKB_FRAG_PAGE_ORDER)
/* 8 MiB: both ends' default buffers, for when they are on one host. */
#define STOCK_PAGES	256
#define STOCK_LIFETIME	HZ

struct srd_stock {
	spinlock_t lock;			/* guards all below */
	struct page *pages[STOCK_PAGES];	/* a ring, oldest first; holds references */
	u32 first;
	u32 count;
	struct timer_list timer;		/* set while there are pages */
};

static struct srd_stock __percpu *stocks __ro_after_init;

static struct page *pop_page(struct srd_stock *stock)
{
	stock->count--;
	return stock->pages[stock->first++ % STOCK_PAGES];
}

static void push_page(struct srd_stock *stock, struct page *page)
{
	stock->pages[(stock->first + stock->count++) % STOCK_PAGES] = page;
}

static void empty_stock(struct timer_list *timer)
{
	struct srd_stock *stock = container_of(timer, struct srd_stock, timer);

	spin_lock_bh(&stock->lock);
	while (stock->count)
		put_page(pop_page(stock));
	spin_unlock_bh(&stock->lock);
}

int srd_stock_create(void)
{
	int cpu;

	stocks = alloc_percpu(struct srd_stock);
	if (!stocks)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct srd_stock *stock = per_cpu_ptr(stocks, cpu);

		spin_lock_init(&stock->lock);
		timer_setup(&stock->timer, empty_stock, 0);
	}
	return 0;
}

void srd_stock_destroy(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		timer_delete_sync(&per_cpu_ptr(stocks, cpu)->timer);
		empty_stock(&per_cpu_ptr(stocks, cpu)->timer);
	}
	free_percpu(stocks);
}

/* Returns a reference to the oldest page if nobody else has one, or NULL. */
static struct page *reuse_page(struct srd_stock *stock)
{
	struct page *page = NULL;

	spin_lock_bh(&stock->lock);
	if (stock->count && page_ref_count(stock->pages[stock->first % STOCK_PAGES]) == 1) {
		page = pop_page(stock);
		push_page(stock, page);
		get_page(page);
	}
	spin_unlock_bh(&stock->lock);
	return page;
}

static void keep_page(struct srd_stock *stock, struct page *page)
{
	spin_lock_bh(&stock->lock);
	if (!stock->count)
		mod_timer(&stock->timer, jiffies + STOCK_LIFETIME);
	else if (stock->count == STOCK_PAGES)
		put_page(pop_page(stock));
	get_page(page);
	push_page(stock, page);
	spin_unlock_bh(&stock->lock);
}

bool srd_stock_refill(u32 size, struct page_frag *frag)
{
	/* The thread may move to another CPU meanwhile, which does no harm. */
	struct srd_stock *stock = raw_cpu_ptr(stocks);

	if (frag->page) {
		if (page_ref_count(frag->page) == 1)
			frag->offset = 0;
		if (frag->offset + size <= frag->size)
			return true;
		put_page(frag->page);
	}
	*frag = (struct page_frag){ .page = reuse_page(stock), .size = STOCK_PAGE_SIZE };
	if (frag->page)
		return true;
	if (!skb_page_frag_refill(size, frag, GFP_KERNEL))
		return false;
	if (frag->size == STOCK_PAGE_SIZE && !page_is_pfmemalloc(frag->page))
		keep_page(stock, frag->page);
	return true;
}
