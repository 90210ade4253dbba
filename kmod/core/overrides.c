// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <net/ipv6.h>

#include "core/overrides.h"

/* @from may be NULL. The copy has room for @capacity entries, which must be enough. */
struct srd_overrides *srd_overrides_copy(const struct srd_overrides *from, u32 capacity)
{
	struct srd_overrides *copy;

	copy = kvzalloc(struct_size(copy, entries, capacity), GFP_KERNEL_ACCOUNT);
	if (copy && from)
		memcpy(copy, from, struct_size(from, entries, from->count));
	return copy;
}

static int override_compare(const struct srd_override *a, const struct srd_override *b)
{
	return ipv6_addr_cmp(&a->prefix, &b->prefix) ?: (a->length - b->length) ?:
	       (a->setting - b->setting);
}

/* Where @entry is or would go. Returns whether it is there. */
static bool override_find(const struct srd_overrides *overrides, const struct srd_override *entry,
			  u32 *index)
{
	u32 low = 0, high = overrides->count;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (override_compare(&overrides->entries[middle], entry) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	*index = low;
	return low < overrides->count && !override_compare(&overrides->entries[low], entry);
}

/* @overrides has room for SRD_OVERRIDES_MAX. */
int srd_overrides_set(struct srd_overrides *overrides, const struct srd_override *entry)
{
	u32 index;

	if (!override_find(overrides, entry, &index)) {
		if (overrides->count == SRD_OVERRIDES_MAX)
			return -ENOSPC;
		memmove(overrides->entries + index + 1, overrides->entries + index,
			(overrides->count++ - index) * sizeof(*entry));
	}
	overrides->entries[index] = *entry;
	return 0;
}

void srd_overrides_unset(struct srd_overrides *overrides, const struct srd_override *entry)
{
	u32 index;

	if (override_find(overrides, entry, &index))
		memmove(overrides->entries + index, overrides->entries + index + 1,
			(--overrides->count - index) * sizeof(*entry));
}

static bool applies_to(const struct srd_override *entry, const struct in6_addr *remote)
{
	return ipv6_prefix_equal(&entry->prefix, remote, entry->length) &&
	       ipv6_addr_v4mapped(&entry->prefix) == ipv6_addr_v4mapped(remote);
}

/* Under RCU. */
u64 srd_overrides_value(struct srd_net *sn, const struct in6_addr *remote, enum srd_setting_id id)
{
	const struct srd_overrides *overrides = rcu_dereference(sn->overrides);
	u32 i = overrides ? overrides->count : 0;

	while (i--) {
		const struct srd_override *entry = &overrides->entries[i];

		if (entry->setting == id && applies_to(entry, remote))
			return entry->value;
	}
	return READ_ONCE(sn->settings[id]);
}

/* Is the setting other than 0 in the namespace's @values, or in @overrides, which may be NULL? */
bool srd_overrides_any(const struct srd_overrides *overrides, const u64 *values,
		       enum srd_setting_id id)
{
	u32 i;

	for (i = 0; overrides && i < overrides->count; i++)
		if (overrides->entries[i].setting == id && overrides->entries[i].value)
			return true;
	return values[id];
}

/* Fills in the SRD_PEER_SETTING_COUNT @values for @remote. Some are read without a lock. */
void srd_overrides_resolve(struct srd_net *sn, const struct in6_addr *remote, u64 *values)
{
	const struct srd_overrides *overrides;
	u64 found[SRD_PEER_SETTING_COUNT];
	u32 i;

	for (i = 0; i < SRD_PEER_SETTING_COUNT; i++)
		found[i] = READ_ONCE(sn->settings[i]);

	rcu_read_lock();
	overrides = rcu_dereference(sn->overrides);
	for (i = 0; overrides && i < overrides->count; i++) {
		const struct srd_override *entry = &overrides->entries[i];

		if (applies_to(entry, remote))
			found[entry->setting] = entry->value;
	}
	rcu_read_unlock();

	for (i = 0; i < SRD_PEER_SETTING_COUNT; i++)
		WRITE_ONCE(values[i], found[i]);
}
