// SPDX-License-Identifier: GPL-2.0
#include "setting.hpp"

#include <strings.h>

#include "errors.hpp"
#include "units.hpp"

namespace srd {
namespace {

bool same_word(const std::string &one, const std::string &other)
{
	return strcasecmp(one.c_str(), other.c_str()) == 0;
}

std::optional<std::uint64_t> allowed_choice(const Setting &setting, const std::string &text)
{
	for (std::size_t index = 0; index < setting.choices.size(); index++)
		if (same_word(text, setting.choices[index]))
			return index;
	return std::nullopt;
}

std::optional<std::uint64_t> allowed_quantity(const Setting &setting, const std::string &text)
{
	const bool zero_allowed = !setting.zero_name.empty();

	if (zero_allowed && same_word(text, setting.zero_name))
		return 0;

	const auto number = parse_quantity(text, setting.unit);

	if (number && *number >= setting.minimum && *number <= setting.maximum)
		return number;
	if (number && *number == 0 && zero_allowed)
		return 0;
	return std::nullopt;
}

} // namespace

std::uint64_t Setting::parse(const std::string &text) const
{
	const std::string hint = "; " + name + " takes " + range();
	std::optional<std::uint64_t> number;

	try {
		number = unit == SRD_UNIT_CHOICE ? allowed_choice(*this, text)
						 : allowed_quantity(*this, text);
	} catch (const UsageError &error) {
		throw UsageError(error.what() + hint);
	}
	if (!number)
		throw std::out_of_range(in_quotes(text) + " is out of range" + hint);
	return *number;
}

std::string Setting::format(std::uint64_t number) const
{
	if (unit == SRD_UNIT_CHOICE && number < choices.size())
		return choices[number];
	if (number == 0 && !zero_name.empty())
		return zero_name;
	return format_exact(number, unit);
}

std::string Setting::range() const
{
	std::string text;

	if (unit != SRD_UNIT_CHOICE) {
		text = format_exact(minimum, unit) + " to " + format_exact(maximum, unit);
		return zero_name.empty() ? text : text + ", or " + zero_name;
	}
	for (const auto &choice : choices) {
		if (!text.empty())
			text += &choice == &choices.back() ? " or " : ", ";
		text += choice;
	}
	return text;
}

} // namespace srd
