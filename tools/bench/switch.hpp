// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <srd/descriptor.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace srd::bench {

struct PortCounters {
	std::uint64_t sent = 0;
	std::uint64_t dropped = 0;
};

// Reads the packet counters of a switch's qdiscs. Running tc would take milliseconds of the CPU.
class Switch {
public:
	explicit Switch(const std::string &name);

	// The sum over the ports whose names begin so.
	PortCounters read(const std::string &prefix = {}) const;

private:
	Descriptor netlink_;
	std::map<int, std::string> ports_;
};

// All the spines of the fabric.
class Spines {
public:
	Spines();

	// The packets that have reached each on their way to the b hosts, forwarded or not.
	std::vector<double> arrivals() const;

private:
	std::vector<Switch> spines_;
};

} // namespace srd::bench
