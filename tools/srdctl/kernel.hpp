// SPDX-License-Identifier: GPL-2.0
// The module's netlink commands, as functions. linux/srd_netlink.h explains the fields.
#pragma once

#include <optional>

#include "netlink.hpp"
#include "setting.hpp"
#include <srd/address.hpp>

namespace srd {

struct Counter {
	std::string name, help;
	std::uint64_t value;
};

struct Peer {
	Address local, remote;
	bool established;
	std::uint32_t channels, paths, good_paths, mtu, window, in_flight;
	std::uint64_t rtt, base_rtt, idle, sent, resent, received;
};

struct Path {
	Address local, remote;
	std::uint32_t index;
	std::uint16_t port;
	std::uint32_t state, reason, loss, share, sent, lost;
	std::uint64_t rtt;
};

struct Probe {
	Address remote;
	std::optional<std::uint32_t> path, size;
	std::uint32_t timeout_ms;
};

struct Answer {
	std::uint32_t path;
	std::uint16_t port;
	std::uint64_t rtt;
};

class Kernel {
public:
	std::vector<Setting> settings();
	// Gives each its value: all of them, or none.
	void store(const std::vector<Setting> &settings);
	std::vector<Counter> counters();
	std::vector<Peer> peers(const std::optional<Address> &remote);
	std::vector<Path> paths(const std::optional<Address> &remote);
	void set_path(const Address &remote, std::uint32_t index, bool disabled);
	Answer ping(const Probe &probe);

private:
	Netlink netlink_{SRD_GENL_NAME};
};

} // namespace srd
