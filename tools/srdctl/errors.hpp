// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <stdexcept>
#include <string>

namespace srd {

enum ExitStatus { exit_done, exit_bad_usage, exit_failed };

// Exits with exit_bad_usage. Any other exception exits with exit_failed.
using UsageError = std::invalid_argument;

// The kernel refused a request.
struct KernelError : std::runtime_error {
	KernelError(int number, const std::string &why) : runtime_error(why), number(number) {}

	int number;
};

inline std::string in_quotes(const std::string &text)
{
	return '"' + text + '"';
}

} // namespace srd
