// SPDX-License-Identifier: GPL-2.0
#include "arguments.hpp"

#include "errors.hpp"
#include "units.hpp"

namespace srd {

using std::chrono::nanoseconds;

std::uint64_t bounded(const std::string &what, const std::string &text, srd_unit unit,
		      std::uint64_t minimum, std::uint64_t maximum)
{
	std::optional<std::uint64_t> value;

	try {
		value = parse_quantity(text, unit);
	} catch (const UsageError &error) {
		throw UsageError(what + ": " + error.what());
	}
	if (!value || *value < minimum || *value > maximum)
		throw UsageError(what + " takes " + format_exact(minimum, unit) + " to " +
				 format_exact(maximum, unit));
	return *value;
}

std::uint32_t number(const std::string &what, const std::string &text)
{
	return bounded(what, text, SRD_UNIT_NUMBER, 0, UINT32_MAX);
}

nanoseconds duration(const std::string &what, const std::string &text, nanoseconds minimum,
		     nanoseconds maximum)
{
	const bool bare =
		!text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;

	return nanoseconds(bounded(what, bare ? text + 's' : text, SRD_UNIT_NANOSECONDS,
				   minimum.count(), maximum.count()));
}

std::uint16_t port_number(const std::string &what, const std::string &text)
{
	return bounded(what, text, SRD_UNIT_NUMBER, 1, UINT16_MAX);
}

PathSet parse_path_set(const Arguments &words)
{
	const bool by_port = words.size() > 1 && words[1] == "port";

	if (words.size() != (by_port ? 4 : 3) ||
	    (words.back() != "disable" && words.back() != "enable"))
		throw UsageError("path set takes ADDRESS, then INDEX or port PORT, "
				 "then disable or enable");
	return {words[0], by_port,
		by_port ? port_number("port", words[2]) : number("INDEX", words[1]),
		words.back() == "disable"};
}

} // namespace srd
