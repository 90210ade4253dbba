// SPDX-License-Identifier: GPL-2.0
#include "atomics.hpp"

#include <rdma/fi_domain.h>

#include <atomic>
#include <cstring>
#include <type_traits>

namespace srd::fi {
namespace {

template <typename Visitor> void with_type(unsigned type, const Visitor &visit)
{
	switch (type) {
	case FI_INT8:
		return visit(std::int8_t());
	case FI_UINT8:
		return visit(std::uint8_t());
	case FI_INT16:
		return visit(std::int16_t());
	case FI_UINT16:
		return visit(std::uint16_t());
	case FI_INT32:
		return visit(std::int32_t());
	case FI_UINT32:
		return visit(std::uint32_t());
	case FI_INT64:
		return visit(std::int64_t());
	case FI_UINT64:
		return visit(std::uint64_t());
	case FI_FLOAT:
		return visit(float());
	case FI_DOUBLE:
		return visit(double());
	default:
		return;
	}
}

std::uint64_t combine_bits(unsigned op, std::uint64_t old, std::uint64_t operand,
			   std::uint64_t mask)
{
	switch (op) {
	case FI_BOR:
		return old | operand;
	case FI_BAND:
		return old & operand;
	case FI_BXOR:
		return old ^ operand;
	default:
		return (operand & mask) | (old & ~mask);
	}
}

template <typename Value> Value combine(unsigned op, Value old, Value operand, Value compared)
{
	// Signed overflow would be undefined, so integers wrap as unsigned ones do.
	using Wide = std::conditional_t<std::is_integral_v<Value>, std::uint64_t, Value>;

	switch (op) {
	case FI_MIN:
		return operand < old ? operand : old;
	case FI_MAX:
		return operand > old ? operand : old;
	case FI_SUM:
		return Value(Wide(old) + Wide(operand));
	case FI_PROD:
		return Value(Wide(old) * Wide(operand));
	case FI_LOR:
		return old != 0 || operand != 0;
	case FI_LAND:
		return old != 0 && operand != 0;
	case FI_LXOR:
		return (old != 0) != (operand != 0);
	case FI_ATOMIC_WRITE:
		return operand;
	case FI_CSWAP:
		return compared == old ? operand : old;
	case FI_CSWAP_NE:
		return compared != old ? operand : old;
	case FI_CSWAP_LE:
		return compared <= old ? operand : old;
	case FI_CSWAP_LT:
		return compared < old ? operand : old;
	case FI_CSWAP_GE:
		return compared >= old ? operand : old;
	case FI_CSWAP_GT:
		return compared > old ? operand : old;
	default:
		return Value(combine_bits(op, old, operand, compared));
	}
}

template <typename Value> void apply_at(const AtomicWork &work, std::size_t offset)
{
	const std::atomic_ref target(*reinterpret_cast<Value *>(work.target + offset));
	Value old = target.load(), operand{}, compared{};

	if (work.compared != nullptr)
		std::memcpy(&compared, work.compared + offset, sizeof(Value));
	if (work.operands != nullptr) {
		std::memcpy(&operand, work.operands + offset, sizeof(Value));
		while (!target.compare_exchange_weak(old, combine(work.op, old, operand, compared)))
			;
	}
	std::memcpy(work.previous + offset, &old, sizeof(Value));
}

} // namespace

std::size_t atomic_size(unsigned type)
{
	std::size_t size = 0;

	with_type(type, [&](auto value) { size = sizeof(value); });
	return size;
}

bool atomic_is_valid(AtomicForm form, unsigned type, unsigned op)
{
	const bool bitwise = op == FI_BOR || op == FI_BAND || op == FI_BXOR || op == FI_MSWAP;

	if (atomic_size(type) == 0 || (bitwise && (type == FI_FLOAT || type == FI_DOUBLE)))
		return false;
	switch (form) {
	case AtomicForm::write:
		return op <= FI_ATOMIC_WRITE && op != FI_ATOMIC_READ;
	case AtomicForm::fetch:
		return op <= FI_ATOMIC_WRITE;
	case AtomicForm::compare:
		return op >= FI_CSWAP && op <= FI_MSWAP;
	}
	return false;
}

void apply_atomic(const AtomicWork &work)
{
	with_type(work.type, [&](auto value) {
		for (std::size_t offset = 0; offset < work.size; offset += sizeof(value))
			apply_at<decltype(value)>(work, offset);
	});
}

} // namespace srd::fi
