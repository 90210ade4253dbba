// SPDX-License-Identifier: GPL-2.0
// The language of srd.conf, each line of which is also a `config set`. Nothing here touches a file
// or the kernel.
//
// People keep these files, so whatever version 1 has once accepted keeps its meaning. A line's
// first word says what it is, and a new kind of line takes a new word.
#pragma once

#include <span>

#include "setting.hpp"
#include "text.hpp"

namespace srd {

constexpr std::string_view version_word = "version";
constexpr std::string_view peer_word = "peer";
constexpr std::string_view config_version = "1";

struct ConfigFile {
	std::vector<Change> changes;
	std::vector<std::size_t> lines; // Of each change.
};

// Throws LineError.
ConfigFile parse_config(std::string_view bytes, const Settings &settings);

// These throw as Setting::parse() does.

// Removes a leading "peer PREFIX", and returns the prefix.
std::optional<Prefix> take_prefix(std::span<const std::string_view> &words);
// [peer PREFIX] KEY VALUE [KEY VALUE]...
std::vector<Change> parse_changes(std::span<const std::string_view> words,
				  const Settings &settings);

} // namespace srd
