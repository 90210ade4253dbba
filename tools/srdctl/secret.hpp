// SPDX-License-Identifier: GPL-2.0
// Memory for what may hold a key.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

namespace srd {

template <typename Item> struct WipingAllocator {
	using value_type = Item;

	WipingAllocator() = default;
	template <typename Other> WipingAllocator(const WipingAllocator<Other> & /*unused*/) {}

	Item *allocate(std::size_t count) { return std::allocator<Item>().allocate(count); }

	void deallocate(Item *items, std::size_t count)
	{
		explicit_bzero(items, count * sizeof(Item));
		std::allocator<Item>().deallocate(items, count);
	}

	bool operator==(const WipingAllocator &) const = default;
};

// Not strings, since a short string lies outside its allocator's reach.
using Secret = std::vector<std::byte, WipingAllocator<std::byte>>;
using SecretText = std::vector<char, WipingAllocator<char>>;

} // namespace srd
