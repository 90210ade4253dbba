// SPDX-License-Identifier: GPL-2.0
#include "core/pool.h"

int srd_pool_create(struct srd_pool *pool, const char *name, u32 size)
{
	pool->spare = alloc_percpu(void *);
	if (!pool->spare)
		return -ENOMEM;
	pool->cache = kmem_cache_create(name, size, 0, 0, NULL);
	if (pool->cache)
		return 0;
	free_percpu(pool->spare);
	return -ENOMEM;
}

void srd_pool_destroy(struct srd_pool *pool)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (*per_cpu_ptr(pool->spare, cpu))
			kmem_cache_free(pool->cache, *per_cpu_ptr(pool->spare, cpu));
	kmem_cache_destroy(pool->cache);
	free_percpu(pool->spare);
}
