// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "commands.hpp"

namespace srd {

struct Invocation {
	bool json = false;
	std::optional<std::string> netns;
	Command command;
};

// Throws UsageError.
Invocation parse_command_line(int argc, const char *const *argv);

} // namespace srd
