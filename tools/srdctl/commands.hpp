// SPDX-License-Identifier: GPL-2.0
// What srdctl can be asked to do. Addresses stay text until the command runs, since an
// interface's name means something only inside the chosen network namespace.
#pragma once

#include <chrono>
#include <optional>
#include <utility>

#include "output.hpp"

namespace srd {

struct Help {
	std::string text;
};

struct Version {};

struct ConfigShow {
	std::vector<std::string> keys;
	bool describe = false;
};

struct ConfigSet {
	std::vector<std::pair<std::string, std::string>> assignments;
};

struct ConfigReset {
	std::vector<std::string> keys;
};

struct PeerShow {
	std::optional<std::string> address;
};

struct PathShow {
	std::optional<std::string> address;
};

struct PathSet {
	std::string address;
	bool by_port;
	std::uint32_t number; // An index or a port.
	bool disable;
};

struct Stats {
	bool all = false;
	bool describe = false;
};

struct Ping {
	std::string address;
	std::uint32_t count = 5; // 0 is until interrupted.
	std::chrono::nanoseconds interval = std::chrono::milliseconds(200);
	std::chrono::milliseconds timeout = std::chrono::seconds(1);
	std::optional<std::uint32_t> size, path;
};

using Command = std::variant<Help, Version, ConfigShow, ConfigSet, ConfigReset, PeerShow, PathShow,
			     PathSet, Stats, Ping>;

void run(const ConfigShow &command, const Output &output);
void run(const ConfigSet &command, const Output &output);
void run(const ConfigReset &command, const Output &output);
void run(const PeerShow &command, const Output &output);
void run(const PathShow &command, const Output &output);
void run(const PathSet &command, const Output &output);
void run(const Stats &command, const Output &output);
void run(const Ping &command, const Output &output);

} // namespace srd
