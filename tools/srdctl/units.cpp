// SPDX-License-Identifier: GPL-2.0
#include "units.hpp"

#include <array>
#include <charconv>
#include <numeric>

#include "errors.hpp"
#include "text.hpp"

namespace srd {
namespace {

struct Suffix {
	srd_unit unit;
	const char *name;
	std::uint64_t scale;
	bool printed = true;
};

// The printed ones of each unit are in rising order.
constexpr auto suffixes = std::to_array<Suffix>({
	{SRD_UNIT_BYTES, "B", 1},
	{SRD_UNIT_BYTES, "KiB", 1 << 10},
	{SRD_UNIT_BYTES, "MiB", 1 << 20},
	{SRD_UNIT_BYTES, "GiB", 1 << 30},
	{SRD_UNIT_BYTES, "K", 1 << 10, false},
	{SRD_UNIT_BYTES, "M", 1 << 20, false},
	{SRD_UNIT_BYTES, "G", 1 << 30, false},
	{SRD_UNIT_BYTES, "kB", 1'000, false},
	{SRD_UNIT_BYTES, "MB", 1'000'000, false},
	{SRD_UNIT_BYTES, "GB", 1'000'000'000, false},
	{SRD_UNIT_NANOSECONDS, "ns", 1},
	{SRD_UNIT_NANOSECONDS, "us", 1'000},
	{SRD_UNIT_NANOSECONDS, "ms", 1'000'000},
	{SRD_UNIT_NANOSECONDS, "s", 1'000'000'000},
	{SRD_UNIT_NANOSECONDS, "\u00b5s", 1'000, false}, // The micro sign.
	{SRD_UNIT_NANOSECONDS, "\u03bcs", 1'000, false}, // The Greek letter.
	{SRD_UNIT_NANOSECONDS, "min", 60'000'000'000, false},
	{SRD_UNIT_NANOSECONDS, "h", 3'600'000'000'000, false},
	{SRD_UNIT_BITS_PER_SECOND, "bit", 1},
	{SRD_UNIT_BITS_PER_SECOND, "kbit", 1'000},
	{SRD_UNIT_BITS_PER_SECOND, "mbit", 1'000'000},
	{SRD_UNIT_BITS_PER_SECOND, "gbit", 1'000'000'000},
	{SRD_UNIT_BITS_PER_SECOND, "tbit", 1'000'000'000'000},
});

[[noreturn]] void reject(const std::string &text, srd_unit unit)
{
	const char *expected = "a whole number";

	if (unit == SRD_UNIT_BYTES)
		expected = "a whole number of bytes, such as 1500 or 4MiB";
	else if (unit == SRD_UNIT_NANOSECONDS)
		expected = "a time, such as 200us or 10s";
	else if (unit == SRD_UNIT_BITS_PER_SECOND)
		expected = "a rate, such as 100mbit or 25gbit";
	throw UsageError(in_quotes(text) + " is not " + expected);
}

std::optional<std::uint64_t> scale_of(std::string_view name, srd_unit unit)
{
	if (name.empty())
		return 1;
	for (const auto &suffix : suffixes)
		if (suffix.unit == unit && same_word(suffix.name, name))
			return suffix.scale;
	return std::nullopt;
}

// Removes the leading digits and returns them.
std::string take_digits(std::string &text)
{
	std::string digits = text.substr(0, text.find_first_not_of("0123456789"));

	text.erase(0, digits.size());
	return digits;
}

bool take(std::string &text, char first)
{
	if (!text.starts_with(first))
		return false;
	text.erase(0, 1);
	return true;
}

// 0.DIGITS times the scale, if that is whole. Floating point would turn 0.3s into 299999999ns.
std::optional<std::uint64_t> scale_fraction(std::string digits, std::uint64_t scale)
{
	std::uint64_t numerator = 0;
	std::uint64_t denominator = 1;

	digits.erase(digits.find_last_not_of('0') + 1);
	for (const char digit : digits) {
		if (__builtin_mul_overflow(denominator, 10, &denominator))
			return std::nullopt;
		numerator = numerator * 10 + (digit - '0');
	}

	const auto common = std::gcd(scale, denominator);

	if (numerator % (denominator / common) != 0)
		return std::nullopt;
	return numerator / (denominator / common) * (scale / common);
}

// The largest printed suffix that the value reaches and that the predicate accepts.
template <typename Predicate> Suffix suffix_for(std::uint64_t value, srd_unit unit, Predicate fits)
{
	Suffix best{unit, "", 1};

	for (const auto &suffix : suffixes)
		if (suffix.unit == unit && suffix.printed && suffix.scale <= value &&
		    fits(suffix.scale))
			best = suffix;
	return best;
}

} // namespace

std::optional<std::uint64_t> parse_quantity(const std::string &text, srd_unit unit)
{
	std::string rest = text;
	const bool negative = take(rest, '-');
	const std::string whole = take_digits(rest);
	const std::string decimals = take(rest, '.') ? take_digits(rest) : "";
	const auto scale = scale_of(rest, unit);

	if (whole.empty() || !scale)
		reject(text, unit);

	const auto fraction = scale_fraction(decimals, *scale);
	std::uint64_t value = 0;

	if (!fraction)
		reject(text, unit);
	if (negative ||
	    std::from_chars(whole.data(), whole.data() + whole.size(), value).ec != std::errc() ||
	    __builtin_mul_overflow(value, *scale, &value) ||
	    __builtin_add_overflow(value, *fraction, &value))
		return std::nullopt;
	return value;
}

bool is_suffix(std::string_view word, srd_unit unit)
{
	return scale_of(word, unit).has_value();
}

std::string format_decimal(double value, int decimals)
{
	std::array<char, 32> text{};
	const auto result = std::to_chars(text.data(), text.data() + text.size(), value,
					  std::chars_format::fixed, decimals);

	return {text.data(), result.ptr};
}

std::string format_exact(std::uint64_t value, srd_unit unit)
{
	const auto suffix = suffix_for(
		value, unit, [&](std::uint64_t scale) { return std::gcd(value, scale) == scale; });

	return std::to_string(value / suffix.scale) + suffix.name;
}

std::string format_rounded(std::uint64_t value, srd_unit unit)
{
	const auto suffix = suffix_for(value, unit, [](std::uint64_t) { return true; });

	if (suffix.scale == 1)
		return std::to_string(value) + suffix.name;

	const double scaled = static_cast<double>(value) / static_cast<double>(suffix.scale);
	const int decimals = (scaled < 100 ? 1 : 0) + (scaled < 10 ? 1 : 0);

	return format_decimal(scaled, decimals) + suffix.name;
}

std::string format_percent(std::uint64_t parts_per_million)
{
	return format_decimal(static_cast<double>(parts_per_million) / 10'000, 1) + '%';
}

} // namespace srd
