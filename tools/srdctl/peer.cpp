// SPDX-License-Identifier: GPL-2.0
#include "commands.hpp"
#include "kernel.hpp"

namespace srd {
namespace {

Record to_record(const Peer &peer)
{
	return {
		word_field("remote", "REMOTE", peer.remote.host()),
		word_field("local", "LOCAL", peer.local.host()),
		number_field("scope", "", peer.remote.scope()),
		{"established", peer.established, "STATE",
		 peer.established ? "established" : "new"},
		number_field("channels", "CHANNELS", peer.channels),
		number_field("paths", "PATHS", peer.paths),
		number_field("good_paths", "GOOD", peer.good_paths),
		number_field("mtu", "MTU", peer.mtu),
		time_field("rtt_ns", "RTT", peer.rtt),
		time_field("base_rtt_ns", "BASE-RTT", peer.base_rtt),
		bytes_field("window_bytes", "WINDOW", peer.window),
		bytes_field("in_flight_bytes", "IN-FLIGHT", peer.in_flight),
		number_field("sent", "SENT", peer.sent),
		number_field("resent", "RESENT", peer.resent),
		number_field("received", "RECEIVED", peer.received),
		time_field("idle_ns", "IDLE", peer.idle),
	};
}

} // namespace

void run(const PeerShow &command, const Output &output)
{
	std::optional<Address> remote;
	std::vector<Record> records;

	if (command.address)
		remote = Address::parse(*command.address);
	for (const auto &peer : Kernel().peers(remote))
		records.push_back(to_record(peer));
	output.table(records);
}

} // namespace srd
