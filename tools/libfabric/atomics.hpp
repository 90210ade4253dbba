// SPDX-License-Identifier: GPL-2.0
// The arithmetic of atomic operations. Types and operations are numbers that a peer may have sent.
#pragma once

#include <cstddef>
#include <cstdint>

namespace srd::fi {

enum class AtomicForm : std::uint8_t { write, fetch, compare };

bool atomic_is_valid(AtomicForm form, unsigned type, unsigned op);
// 0 if the type is not supported.
std::size_t atomic_size(unsigned type);

struct AtomicWork {
	unsigned type, op;
	std::size_t size;	   // of each array, in bytes
	std::byte *target;	   // aligned to its elements
	const std::byte *operands; // null for FI_ATOMIC_READ
	const std::byte *compared; // null unless the operation compares
	std::byte *previous;
};

// Each element changes atomically, also for other threads and processes that share the memory.
void apply_atomic(const AtomicWork &work);

} // namespace srd::fi
