/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies to and from an iterator. A message is copied a packet at a time, so
 * the usual case, one buffer of a program's, does without the general walk.
 */
#ifndef SRD_CORE_COPY_H
#define SRD_CORE_COPY_H

#include <linux/uaccess.h>
#include <linux/uio.h>

static __always_inline bool srd_is_user_buffer(const struct iov_iter *iter, u32 size)
{
	/* Such architectures do not export the two functions that we would call. */
#if defined(INLINE_COPY_FROM_USER) || defined(INLINE_COPY_TO_USER)
	return false;
#else
	return likely(iter_is_ubuf(iter) && size <= iter->count);
#endif
}

/* Takes the next @size bytes of @iter, which is one user buffer that has them. */
static __always_inline void __user *srd_user_take(struct iov_iter *iter, u32 size)
{
	iter->count -= size;
	iter->iov_offset += size;
	return iter->ubuf + iter->iov_offset - size;
}

static __always_inline bool srd_copy_from(void *to, u32 size, struct iov_iter *from)
{
	if (srd_is_user_buffer(from, size))
		return !_copy_from_user(to, srd_user_take(from, size), size);
	return _copy_from_iter(to, size, from) == size;
}

static __always_inline bool srd_copy_to(const void *from, u32 size, struct iov_iter *to)
{
	if (srd_is_user_buffer(to, size))
		return !_copy_to_user(srd_user_take(to, size), from, size);
	return _copy_to_iter(from, size, to) == size;
}

#endif /* SRD_CORE_COPY_H */
