// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace srd {

enum ExitStatus { exit_done, exit_bad_usage, exit_failed };

// Exits with exit_bad_usage. Any other exception exits with exit_failed.
using UsageError = std::invalid_argument;

struct ModuleMissing : std::runtime_error {
	using runtime_error::runtime_error;
};

// The kernel refused a request.
struct KernelError : std::runtime_error {
	KernelError(int number, const std::string &why) : runtime_error(why), number(number) {}

	int number;
	std::optional<std::size_t> offset; // In the request, of the attribute at fault.
};

// A fault in a text. Whoever read the file adds its name.
struct LineError : std::runtime_error {
	LineError(std::size_t line, const std::string &why) : runtime_error(why), line(line) {}

	std::size_t line; // From 1, or 0 for the text as a whole.
};

inline std::string in_quotes(std::string_view text)
{
	constexpr std::size_t longest = 120;

	return '"' + std::string(text.substr(0, longest)) +
	       (text.size() > longest ? "...\"" : "\"");
}

} // namespace srd
