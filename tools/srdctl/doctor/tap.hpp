// SPDX-License-Identifier: GPL-2.0
// Sees packets as they come in, before the firewall and the routing checks do.
#pragma once

#include <optional>

#include <srd/address.hpp>
#include <srd/descriptor.hpp>

namespace srd::doctor {

class Tap {
public:
	// Watches for UDP from `peer` to `port`.
	Tap(const Address &peer, std::uint16_t port);

	// Nothing, if this user may not watch.
	std::optional<bool> saw_a_packet() const;

private:
	Descriptor socket_;
};

} // namespace srd::doctor
