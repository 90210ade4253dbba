// SPDX-License-Identifier: GPL-2.0
#include "core/pool.h"

int srd_pool_create(struct srd_pool *pool, const char *name, u32 size)
{
	pool->spares = alloc_percpu(struct srd_spare *);
	if (!pool->spares)
		return -ENOMEM;
	pool->cache = kmem_cache_create(name, size, 0, 0, NULL);
	if (pool->cache)
		return 0;
	free_percpu(pool->spares);
	return -ENOMEM;
}

noinline void srd_pool_drain(const struct srd_pool *pool, struct srd_spare *list)
{
	struct srd_spare *next;

	for (; list; list = next) {
		next = list->next;
		kmem_cache_free(pool->cache, list);
	}
}

void srd_pool_destroy(struct srd_pool *pool)
{
	int cpu;

	for_each_possible_cpu(cpu)
		srd_pool_drain(pool, *per_cpu_ptr(pool->spares, cpu));
	kmem_cache_destroy(pool->cache);
	free_percpu(pool->spares);
}
