// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "channel/message.h"
#include "core/pool.h"

#define GAP	((u32)sizeof(struct srd_data_header))

static struct srd_pool message_pool __ro_after_init;

int srd_message_cache_create(void)
{
	return srd_pool_create(&message_pool, "srd_message", sizeof(struct srd_message));
}

void srd_message_cache_destroy(void)
{
	srd_pool_destroy(&message_pool);
}

void srd_message_free_data(struct srd_message *message)
{
	while (message->chunk_count)
		put_page(message->chunks[--message->chunk_count].page);
	if (unlikely(message->chunks != message->few_chunks))
		kvfree(message->chunks);
	message->chunks = message->few_chunks;
	srd_ranges_clear(&message->acked);
}

void srd_message_hold(struct srd_message *message)
{
	refcount_inc(&message->references);
}

void srd_message_put(struct srd_message *message)
{
	if (!refcount_dec_and_test(&message->references))
		return;
	srd_message_free_data(message);
	srd_pool_give(&message_pool, message);
}

static u32 chunk_end(const struct srd_message *message, u32 index)
{
	return index + 1 < message->chunk_count ? message->chunks[index + 1].start :
						  message->image_length;
}

static void *chunk_address(const struct srd_chunk *chunk, u32 at)
{
	return page_address(chunk->page) + chunk->offset + (at - chunk->start);
}

/* Takes pages for the whole image, such that no header lies across two chunks. */
static int take_pages(struct srd_message *message)
{
	struct page_frag *frag = &current->task_frag;
	u32 slot = message->step + GAP, at = 0;

	while (at < message->image_length) {
		u32 end;

		if (!skb_page_frag_refill(GAP, frag, GFP_KERNEL))
			return -ENOMEM;
		end = min(at + frag->size - frag->offset, message->image_length);
		if (end % slot > message->step)
			end -= end % slot - message->step;

		get_page(frag->page);
		message->chunks[message->chunk_count++] =
			(struct srd_chunk){ frag->page, frag->offset, at };
		frag->offset += end - at;
		at = end;
	}
	return 0;
}

static int fill(struct srd_message *message, struct iov_iter *from)
{
	u32 index, at = 0, payload_end = message->step;

	for (index = 0; index < message->chunk_count; index++) {
		u32 start = message->chunks[index].start, end = chunk_end(message, index);
		void *data = chunk_address(&message->chunks[index], start);

		while (at < end) {
			u32 size = min(end, payload_end) - at;

			if (_copy_from_iter(data + (at - start), size, from) != size)
				return -EFAULT;
			at += size;
			if (at == payload_end) {
				at += GAP;
				payload_end = at + message->step;
			}
		}
	}
	return 0;
}

static u32 image_offset(const struct srd_message *message, u32 offset)
{
	return offset + offset / message->step * GAP;
}

struct srd_message *srd_message_alloc(u32 length, u32 step, gfp_t gfp)
{
	struct srd_message *message = srd_pool_take(&message_pool, gfp);

	if (!message)
		return NULL;
	memset(message, 0, sizeof(*message));
	message->length = length;
	message->step = step;
	refcount_set(&message->references, 1);
	INIT_LIST_HEAD(&message->started_node);
	message->chunks = message->few_chunks;
	return message;
}

/* Returns NULL if memory is short. */
struct srd_message *srd_message_create_void(void)
{
	struct srd_message *message = srd_message_alloc(0, 1, GFP_ATOMIC | __GFP_NOWARN);

	if (message)
		message->flags = SRD_M_VOID;
	return message;
}

/* Copies @length bytes, cut for packets that carry @step each. May sleep. */
struct srd_message *srd_message_create(struct iov_iter *from, u32 length, u32 step)
{
	struct srd_message *message = srd_message_alloc(length, step, GFP_KERNEL);
	u32 most_chunks;
	int err;

	if (!message)
		return ERR_PTR(-ENOMEM);
	message->image_length = length ? image_offset(message, length - 1) + 1 : 0;
	most_chunks = DIV_ROUND_UP(message->image_length, PAGE_SIZE - GAP) + 1;
	if (most_chunks > ARRAY_SIZE(message->few_chunks))
		message->chunks = kvmalloc_array(most_chunks, sizeof(struct srd_chunk), GFP_KERNEL);

	err = message->chunks ? take_pages(message) : -ENOMEM;
	if (!err)
		err = fill(message, from);
	if (err) {
		srd_message_put(message);
		return ERR_PTR(err);
	}
	return message;
}

static u32 chunk_at(const struct srd_message *message, u32 at)
{
	u32 low = 0, high = message->chunk_count;

	while (high - low > 1) {
		u32 middle = (low + high) / 2;

		if (message->chunks[middle].start <= at)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* How many packets from @offset fit in the fragments of one skb? */
static u32 most_packets(const struct srd_message *message, u32 offset)
{
	u32 at = image_offset(message, offset), beyond = chunk_at(message, at) + MAX_SKB_FRAGS;

	if (beyond >= message->chunk_count)
		return U32_MAX;
	return (message->chunks[beyond].start - at + GAP) / (message->step + GAP);
}

/* Takes the next piece, of at most @count packets that carry at most @step. */
void srd_message_cut(struct srd_message *message, u32 step, u32 count, struct srd_piece *piece)
{
	u32 offset = message->next, left = message->length - offset;
	u32 in_slot = min(message->step - offset % message->step, left);

	*piece = (struct srd_piece){ .message = message, .offset = offset, .count = 1 };
	if (count > 1 && left > in_slot && in_slot == message->step && in_slot <= step &&
	    offset >= message->framed) {
		piece->count = min3(count, DIV_ROUND_UP(left, in_slot),
				    most_packets(message, offset));
		piece->step = in_slot;
		piece->length = min(left, piece->count * in_slot);
		message->framed = offset + piece->length;
		message->framed_packets += piece->count > 1 ? piece->count : 0;
	} else {
		piece->length = srd_even_step(in_slot, step);
		piece->step = piece->length;
	}
	message->next += piece->length ?: 1;
}

/* Writes the headers that follow @first, whose payload is at @at in chunk @index. */
static void write_headers(const struct srd_piece *piece, const struct srd_data_header *first,
			  u32 index, u32 at)
{
	const struct srd_message *message = piece->message;
	const u32 step = piece->step, count = piece->count;
	const struct srd_data_header model = *first;
	u32 end = 0, i;
	void *image = NULL;

	for (i = 1, at += step; i < count; i++, at += step + GAP) {
		if (unlikely(at >= end)) {
			while ((end = chunk_end(message, index)) <= at)
				index++;
			image = chunk_address(&message->chunks[index], at) - at;
		}
		srd_data_continue(&model, image + at, i, i * step);
	}
}

static void copy_out(const struct srd_message *message, u32 index, u32 at, u32 end,
		     struct sk_buff *skb)
{
	for (; at < end; index++) {
		u32 size = min(chunk_end(message, index), end) - at;

		__skb_put_data(skb, chunk_address(&message->chunks[index], at), size);
		at += size;
	}
}

/* Appends @piece to @skb, which holds the first packet's @header. */
bool srd_message_attach(const struct srd_piece *piece, const struct srd_data_header *header,
			struct sk_buff *skb)
{
	const struct srd_message *message = piece->message;
	u32 at = image_offset(message, piece->offset), index = chunk_at(message, at), frag = 0;
	u32 length = piece->length + (piece->count - 1) * GAP, end = at + length;

	if (unlikely(message->borrowed))
		return srd_borrowed_attach(piece, header, skb);
	if (srd_piece_is_tiny(piece)) {
		copy_out(message, index, at, end, skb);
		return true;
	}
	write_headers(piece, header, index, at);
	for (; at < end; index++) {
		const struct srd_chunk *chunk = &message->chunks[index];
		u32 size = min(chunk_end(message, index), end) - at;

		get_page(chunk->page);
		skb_fill_page_desc(skb, frag++, chunk->page, chunk->offset + (at - chunk->start),
				   size);
		at += size;
	}
	skb_len_add(skb, length);
	/* The pages may be sent again, so nothing further down may write to them. */
	skb_shinfo(skb)->flags |= SKBFL_SHARED_FRAG;
	return true;
}
