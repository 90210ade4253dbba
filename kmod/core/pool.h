/* SPDX-License-Identifier: GPL-2.0 */
/* A slab cache with one spare object on each CPU, for what is made and freed with every message. */
#ifndef SRD_CORE_POOL_H
#define SRD_CORE_POOL_H

#include <linux/percpu.h>
#include <linux/slab.h>

/* Constant once created. */
struct srd_pool {
	struct kmem_cache *cache;
	void * __percpu *spare;
};

int srd_pool_create(struct srd_pool *pool, const char *name, u32 size);
void srd_pool_destroy(struct srd_pool *pool);

/* The object is not cleared. */
static inline void *srd_pool_take(const struct srd_pool *pool, gfp_t gfp)
{
	return this_cpu_xchg(*pool->spare, NULL) ?: kmem_cache_alloc(pool->cache, gfp);
}

static inline void srd_pool_give(const struct srd_pool *pool, void *object)
{
	/* A spare would hide a use after free from the checker. */
	if (!IS_ENABLED(CONFIG_KASAN))
		object = this_cpu_xchg(*pool->spare, object);
	if (object)
		kmem_cache_free(pool->cache, object);
}

#endif /* SRD_CORE_POOL_H */
