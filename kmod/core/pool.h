/* SPDX-License-Identifier: GPL-2.0 */
/* A slab cache with spare objects on each CPU, for what is made and freed with every message. */
#ifndef SRD_CORE_POOL_H
#define SRD_CORE_POOL_H

#include <linux/percpu.h>
#include <linux/slab.h>

/* Two batches of sendmmsg(). A spare would hide a use after free from the checker. */
#define SRD_POOL_SPARES	(IS_ENABLED(CONFIG_KASAN) ? 0 : 128)

/* Overlays an object that is not in use. */
struct srd_spare {
	struct srd_spare *next;
	u32 depth;
};

/* Constant once created. Whoever takes a CPU's list out owns it, so there is no lock. */
struct srd_pool {
	struct kmem_cache *cache;
	struct srd_spare * __percpu *spares;
};

int srd_pool_create(struct srd_pool *pool, const char *name, u32 size);
void srd_pool_destroy(struct srd_pool *pool);
void srd_pool_drain(const struct srd_pool *pool, struct srd_spare *list);

static inline void srd_pool_put_back(const struct srd_pool *pool, struct srd_spare *list)
{
	list = this_cpu_xchg(*pool->spares, list);
	if (unlikely(list))
		srd_pool_drain(pool, list);
}

/* The object is not cleared. */
static inline void *srd_pool_take(const struct srd_pool *pool, gfp_t gfp)
{
	struct srd_spare *spare = this_cpu_xchg(*pool->spares, NULL);

	if (unlikely(!spare))
		return kmem_cache_alloc(pool->cache, gfp);
	if (spare->next)
		srd_pool_put_back(pool, spare->next);
	return spare;
}

static inline void srd_pool_give(const struct srd_pool *pool, void *object)
{
	struct srd_spare *spare = object, *list = this_cpu_xchg(*pool->spares, NULL);

	*spare = (struct srd_spare){ list, list ? list->depth + 1 : 1 };
	if (unlikely(spare->depth > SRD_POOL_SPARES)) {
		kmem_cache_free(pool->cache, object);
		spare = list;
	}
	srd_pool_put_back(pool, spare);
}

#endif /* SRD_CORE_POOL_H */
