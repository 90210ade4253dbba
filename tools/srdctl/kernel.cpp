// SPDX-License-Identifier: GPL-2.0
#include "kernel.hpp"

#include <algorithm>

#include "errors.hpp"

namespace srd {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

Request request_for(srd_cmd command)
{
	return {static_cast<std::uint8_t>(command), SRD_GENL_VERSION};
}

void put_address(Request &request, int type, int scope_type, const Address &address)
{
	request.put_bytes(type, address.bytes());
	if (address.scope() != 0)
		request.put(scope_type, address.scope());
}

// A filter without a scope matches on every interface.
bool matches(const Address &address, const std::optional<Address> &filter)
{
	return !filter || (std::ranges::equal(address.bytes(), filter->bytes()) &&
			   (filter->scope() == 0 || filter->scope() == address.scope()));
}

Setting read_setting(const Attributes &reply)
{
	return {
		.name = reply.string(SRD_A_SETTING_NAME),
		.help = reply.string(SRD_A_SETTING_HELP),
		.zero_name = reply.string(SRD_A_SETTING_ZERO),
		.choices = reply.strings(SRD_A_SETTING_CHOICE),
		.unit = static_cast<srd_unit>(reply.get<uint32_t>(SRD_A_SETTING_UNIT)),
		.value = reply.get<uint64_t>(SRD_A_SETTING_VALUE),
		.default_value = reply.get<uint64_t>(SRD_A_SETTING_DEFAULT),
		.minimum = reply.get<uint64_t>(SRD_A_SETTING_MINIMUM),
		.maximum = reply.get<uint64_t>(SRD_A_SETTING_MAXIMUM),
	};
}

Peer read_peer(const Attributes &reply)
{
	const auto scope = reply.get<uint32_t>(SRD_A_PEER_SCOPE);

	return {
		.local = Address::from_bytes(reply.bytes(SRD_A_PEER_LOCAL)),
		.remote = Address::from_bytes(reply.bytes(SRD_A_PEER_REMOTE), scope),
		.established = reply.has(SRD_A_PEER_ESTABLISHED),
		.channels = reply.get<uint32_t>(SRD_A_PEER_CHANNELS),
		.paths = reply.get<uint32_t>(SRD_A_PEER_PATHS),
		.good_paths = reply.get<uint32_t>(SRD_A_PEER_GOOD_PATHS),
		.mtu = reply.get<uint32_t>(SRD_A_PEER_MTU),
		.window = reply.get<uint32_t>(SRD_A_PEER_WINDOW),
		.in_flight = reply.get<uint32_t>(SRD_A_PEER_IN_FLIGHT),
		.rtt = reply.get<uint64_t>(SRD_A_PEER_RTT),
		.base_rtt = reply.get<uint64_t>(SRD_A_PEER_BASE_RTT),
		.idle = reply.get<uint64_t>(SRD_A_PEER_IDLE),
		.sent = reply.get<uint64_t>(SRD_A_PEER_SENT),
		.resent = reply.get<uint64_t>(SRD_A_PEER_RESENT),
		.received = reply.get<uint64_t>(SRD_A_PEER_RECEIVED),
	};
}

Path read_path(const Attributes &reply)
{
	const auto scope = reply.get<uint32_t>(SRD_A_PATH_SCOPE);

	return {
		.local = Address::from_bytes(reply.bytes(SRD_A_PATH_LOCAL)),
		.remote = Address::from_bytes(reply.bytes(SRD_A_PATH_REMOTE), scope),
		.index = reply.get<uint32_t>(SRD_A_PATH_INDEX),
		.port = reply.get<uint16_t>(SRD_A_PATH_PORT),
		.state = reply.get<uint32_t>(SRD_A_PATH_STATE),
		.reason = reply.get<uint32_t>(SRD_A_PATH_REASON),
		.loss = reply.get<uint32_t>(SRD_A_PATH_LOSS),
		.share = reply.get<uint32_t>(SRD_A_PATH_SHARE),
		.sent = reply.get<uint32_t>(SRD_A_PATH_SENT),
		.lost = reply.get<uint32_t>(SRD_A_PATH_LOST),
		.rtt = reply.get<uint64_t>(SRD_A_PATH_RTT),
	};
}

} // namespace

std::vector<Setting> Kernel::settings()
{
	std::vector<Setting> found;

	netlink_.dump(request_for(SRD_CMD_CONFIG_GET),
		      [&](const Attributes &reply) { found.push_back(read_setting(reply)); });
	return found;
}

void Kernel::store(const std::vector<Setting> &settings)
{
	Request request = request_for(SRD_CMD_CONFIG_SET);

	for (const auto &setting : settings)
		request.put_nest(SRD_A_CONFIG_SETTING, [&] {
			request.put_string(SRD_A_SETTING_NAME, setting.name);
			request.put(SRD_A_SETTING_VALUE, setting.value);
		});
	netlink_.call(request);
}

std::vector<Counter> Kernel::counters()
{
	std::vector<Counter> found;

	netlink_.dump(request_for(SRD_CMD_STATS_GET), [&](const Attributes &reply) {
		found.push_back({reply.string(SRD_A_STAT_NAME), reply.string(SRD_A_STAT_HELP),
				 reply.get<uint64_t>(SRD_A_STAT_VALUE)});
	});
	return found;
}

std::vector<Peer> Kernel::peers(const std::optional<Address> &remote)
{
	std::vector<Peer> found;

	netlink_.dump(request_for(SRD_CMD_PEER_GET), [&](const Attributes &reply) {
		if (const Peer peer = read_peer(reply); matches(peer.remote, remote))
			found.push_back(peer);
	});
	return found;
}

std::vector<Path> Kernel::paths(const std::optional<Address> &remote)
{
	Request request = request_for(SRD_CMD_PATH_GET);
	std::vector<Path> found;

	if (remote)
		request.put_bytes(SRD_A_PATH_REMOTE, remote->bytes());
	netlink_.dump(request, [&](const Attributes &reply) {
		if (const Path path = read_path(reply); matches(path.remote, remote))
			found.push_back(path);
	});
	return found;
}

void Kernel::set_path(const Address &remote, uint32_t index, bool disabled)
{
	Request request = request_for(SRD_CMD_PATH_SET);

	put_address(request, SRD_A_PATH_REMOTE, SRD_A_PATH_SCOPE, remote);
	request.put(SRD_A_PATH_INDEX, index);
	request.put<std::uint8_t>(SRD_A_PATH_DISABLED, disabled ? 1 : 0);
	netlink_.call(request);
}

Answer Kernel::ping(const Probe &probe)
{
	Request request = request_for(SRD_CMD_PING);
	Answer answer{};

	put_address(request, SRD_A_PING_REMOTE, SRD_A_PING_SCOPE, probe.remote);
	request.put(SRD_A_PING_TIMEOUT, probe.timeout_ms);
	if (probe.path)
		request.put(SRD_A_PING_PATH, *probe.path);
	if (probe.size)
		request.put(SRD_A_PING_SIZE, *probe.size);

	const std::chrono::milliseconds patience(probe.timeout_ms);

	netlink_.await(request, patience, [&](const Attributes &reply) {
		if (const int error = static_cast<int>(reply.get<uint32_t>(SRD_A_PING_ERROR)))
			throw KernelError(error, std::generic_category().message(error));
		answer = {reply.get<uint32_t>(SRD_A_PING_PATH),
			  reply.get<uint16_t>(SRD_A_PING_PORT),
			  reply.get<uint64_t>(SRD_A_PING_RTT)};
	});
	return answer;
}

} // namespace srd
