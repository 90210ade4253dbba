// SPDX-License-Identifier: GPL-2.0
// Quantities as people write them: 200us, 100mbit, 4MiB.
#pragma once

#include <linux/srd_netlink.h>

#include <cstdint>
#include <optional>
#include <string>

namespace srd {

// A bare number counts the base unit. Gives nothing for a number that is negative or
// overflows, and throws UsageError for what is not a number of that unit.
std::optional<std::uint64_t> parse_quantity(const std::string &text, srd_unit unit);

bool is_suffix(std::string_view word, srd_unit unit);

std::string format_decimal(double value, int decimals);

// parse_quantity() gives the same value back.
std::string format_exact(std::uint64_t value, srd_unit unit);

// To about three digits, for measurements.
std::string format_rounded(std::uint64_t value, srd_unit unit);

inline std::string format_time(std::uint64_t nanoseconds)
{
	return format_rounded(nanoseconds, SRD_UNIT_NANOSECONDS);
}

std::string format_percent(std::uint64_t parts_per_million);

} // namespace srd
