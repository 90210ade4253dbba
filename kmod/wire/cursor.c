// SPDX-License-Identifier: GPL-2.0
#include "wire/cursor.h"

/* Fragment lists are one level deep: srd_packet_receive() sees to that. */
bool srd_cursor_refill(struct srd_cursor *cursor)
{
	while (!cursor->left) {
		const struct skb_shared_info *info = skb_shinfo(cursor->skb);

		if (cursor->frag < info->nr_frags) {
			const skb_frag_t *frag = &info->frags[cursor->frag];

			/* Device memory has no address. */
			cursor->data = skb_frag_address_safe(frag);
			if (!cursor->data)
				return false;
			cursor->left = skb_frag_size(frag);
			cursor->frag++;
		} else if (cursor->next) {
			cursor->skb = cursor->next;
			cursor->next = cursor->skb->next;
			cursor->data = cursor->skb->data;
			cursor->left = skb_headlen(cursor->skb);
			cursor->frag = 0;
		} else {
			return false;
		}
	}
	return true;
}

bool srd_cursor_gather(struct srd_cursor *cursor, void *to, u32 length)
{
	while (length) {
		u32 step = length;
		const void *from = srd_cursor_take(cursor, &step);

		if (!from)
			return false;
		memcpy(to, from, step);
		to += step;
		length -= step;
	}
	return true;
}
