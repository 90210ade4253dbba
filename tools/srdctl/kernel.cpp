// SPDX-License-Identifier: GPL-2.0
#include "kernel.hpp"

#include <algorithm>
#include <system_error>

namespace srd {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

Request request_for(srd_cmd command, std::size_t capacity = Request::usual_capacity)
{
	return {static_cast<std::uint8_t>(command), SRD_GENL_VERSION, capacity};
}

// Starts again if the table changes under the dump.
template <typename Item>
std::vector<Item> collect(Netlink &netlink, const Request &request,
			  Item (*read)(const Attributes &))
{
	constexpr int attempts = 20;

	for (int attempt = 0; attempt < attempts; attempt++) {
		std::vector<Item> items;

		if (netlink.dump(request,
				 [&](const Attributes &row) { items.push_back(read(row)); }))
			return items;
	}
	throw KernelError(EAGAIN, "the module's table keeps changing while it is read");
}

void put_address(Request &request, int type, int scope_type, const Address &address)
{
	request.put_bytes(type, address.bytes());
	if (address.scope() != 0)
		request.put(scope_type, address.scope());
}

void put_prefix(Request &request, int type, int length_type, const Prefix &prefix)
{
	request.put_bytes(type, prefix.address.bytes());
	request.put(length_type, prefix.length);
}

void put_change(Request &request, const Change &change)
{
	request.put_string(SRD_A_SETTING_NAME, change.name);
	if (change.value)
		request.put(SRD_A_SETTING_VALUE, *change.value);
	else
		request.put_flag(SRD_A_SETTING_RESET);
	if (change.prefix)
		put_prefix(request, SRD_A_SETTING_PREFIX, SRD_A_SETTING_PREFIX_LENGTH,
			   *change.prefix);
}

void put_change(Request &request, const RuleChange &change)
{
	const Rule &rule = change.rule;

	request.put<uint32_t>(SRD_A_RULE_TYPE, rule.type);
	if (change.remove)
		request.put_flag(SRD_A_RULE_DELETE);
	if (rule.type == SRD_RULE_OPEN) {
		request.put(SRD_A_RULE_GROUP, rule.group);
		return;
	}
	request.put(SRD_A_RULE_FIRST_PORT, rule.first_port);
	request.put(SRD_A_RULE_LAST_PORT, rule.last_port);
	if (rule.source)
		put_prefix(request, SRD_A_RULE_PREFIX, SRD_A_RULE_PREFIX_LENGTH, *rule.source);
}

Request request_for(const Probe &probe)
{
	Request request = request_for(SRD_CMD_PING);

	put_address(request, SRD_A_PING_REMOTE, SRD_A_PING_SCOPE, probe.remote);
	request.put(SRD_A_PING_TIMEOUT, probe.timeout_ms);
	if (probe.path)
		request.put(SRD_A_PING_PATH, *probe.path);
	if (probe.size)
		request.put(SRD_A_PING_SIZE, *probe.size);
	return request;
}

Fingerprint read_fingerprint(const Attributes &reply, int type)
{
	const auto bytes = reply.bytes(type);

	return {bytes.begin(), bytes.end()};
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
		.per_peer = reply.has(SRD_A_SETTING_PER_PEER),
	};
}

Prefix read_prefix(const Attributes &reply, int type, int length_type)
{
	const auto bytes = reply.bytes(type);
	const uint32_t length =
		reply.has(length_type) ? reply.get<uint32_t>(length_type) : bytes.size() * 8;

	return {Address::from_bytes(bytes), length};
}

Override read_override(const Attributes &reply)
{
	return {read_prefix(reply, SRD_A_SETTING_PREFIX, SRD_A_SETTING_PREFIX_LENGTH),
		reply.string(SRD_A_SETTING_NAME), reply.get<uint64_t>(SRD_A_SETTING_VALUE)};
}

Rule read_rule(const Attributes &reply)
{
	const auto type = reply.get<uint32_t>(SRD_A_RULE_TYPE);
	Rule rule{.first_port = reply.get<uint16_t>(SRD_A_RULE_FIRST_PORT),
		  .last_port = reply.get<uint16_t>(SRD_A_RULE_LAST_PORT),
		  .group = reply.get<uint32_t>(SRD_A_RULE_GROUP)};

	// An export that left it out would, once applied, allow more than the policy does.
	if (type > SRD_RULE_OPEN)
		throw std::runtime_error("the policy has a type of rule that needs a newer srdctl");
	rule.type = static_cast<srd_rule_type>(type);
	if (reply.has(SRD_A_RULE_PREFIX))
		rule.source = read_prefix(reply, SRD_A_RULE_PREFIX, SRD_A_RULE_PREFIX_LENGTH);
	return rule;
}

Counter read_counter(const Attributes &reply)
{
	return {
		.name = reply.string(SRD_A_STAT_NAME),
		.help = reply.string(SRD_A_STAT_HELP),
		.value = reply.get<uint64_t>(SRD_A_STAT_VALUE),
		.gauge = reply.has(SRD_A_STAT_GAUGE),
		.drop = reply.has(SRD_A_STAT_DROP),
	};
}

BoundSocket read_socket(const Attributes &reply)
{
	std::optional<Address> remote;

	if (reply.has(SRD_A_SOCKET_REMOTE))
		remote = Address::from_bytes(reply.bytes(SRD_A_SOCKET_REMOTE), 0,
					     reply.get<uint16_t>(SRD_A_SOCKET_REMOTE_PORT));
	return {
		.local = Address::from_bytes(reply.bytes(SRD_A_SOCKET_LOCAL), 0,
					     reply.get<uint16_t>(SRD_A_SOCKET_LOCAL_PORT)),
		.remote = remote,
		.interface = reply.get<uint32_t>(SRD_A_SOCKET_INTERFACE),
		.uid = reply.get<uint32_t>(SRD_A_SOCKET_UID),
		.inode = reply.get<uint64_t>(SRD_A_SOCKET_INODE),
		.receive_queue = reply.get<uint64_t>(SRD_A_SOCKET_RECEIVE_QUEUE),
		.send_queue = reply.get<uint64_t>(SRD_A_SOCKET_SEND_QUEUE),
		.receive_buffer = reply.get<uint32_t>(SRD_A_SOCKET_RECEIVE_BUFFER),
		.send_buffer = reply.get<uint32_t>(SRD_A_SOCKET_SEND_BUFFER),
		.channels = reply.get<uint32_t>(SRD_A_SOCKET_CHANNELS),
		.waiting = reply.get<uint32_t>(SRD_A_SOCKET_WAITING),
		.delivery = reply.get<uint32_t>(SRD_A_SOCKET_DELIVERY),
		.shared = reply.has(SRD_A_SOCKET_SHARED),
	};
}

Tunnel read_tunnel(const Attributes &reply)
{
	const auto scope = reply.get<uint32_t>(SRD_A_TUNNEL_SCOPE);

	return {
		.local = Address::from_bytes(reply.bytes(SRD_A_TUNNEL_LOCAL)),
		.remote = Address::from_bytes(reply.bytes(SRD_A_TUNNEL_REMOTE), scope),
		.state = reply.get<uint32_t>(SRD_A_TUNNEL_STATE),
		.queued = reply.get<uint32_t>(SRD_A_TUNNEL_QUEUED),
		.held = reply.get<uint32_t>(SRD_A_TUNNEL_HELD),
		.packets = reply.numbers(SRD_A_TUNNEL_PACKETS),
		.dropped = reply.get<uint64_t>(SRD_A_TUNNEL_DROPPED),
		.received = reply.get<uint64_t>(SRD_A_TUNNEL_RECEIVED),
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
		.key = read_fingerprint(reply, SRD_A_PEER_KEY),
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

Event read_event(const Attributes &message)
{
	const auto scope = message.get<uint32_t>(SRD_A_EVENT_SCOPE);

	return {
		.local = Address::from_bytes(message.bytes(SRD_A_EVENT_LOCAL)),
		.remote = Address::from_bytes(message.bytes(SRD_A_EVENT_REMOTE), scope),
		.type = message.get<uint32_t>(SRD_A_EVENT_TYPE),
		.path = message.get<uint32_t>(SRD_A_EVENT_PATH),
		.port = message.get<uint16_t>(SRD_A_EVENT_PORT),
		.reason = message.get<uint32_t>(SRD_A_EVENT_REASON),
		.error = message.get<uint32_t>(SRD_A_EVENT_ERROR),
		.mtu = message.get<uint32_t>(SRD_A_EVENT_MTU),
		.old_mtu = message.get<uint32_t>(SRD_A_EVENT_OLD_MTU),
		.time = message.get<uint64_t>(SRD_A_EVENT_TIME),
	};
}

Key read_key(const Attributes &reply)
{
	return {
		.fingerprint = read_fingerprint(reply, SRD_A_KEY_FINGERPRINT),
		.age = reply.get<uint64_t>(SRD_A_KEY_AGE),
		.peers = reply.get<uint32_t>(SRD_A_KEY_PEERS),
		.driver = reply.string(SRD_A_KEY_DRIVER),
	};
}

// The kernel narrows the dump by address, but not every dump takes a scope.
template <typename Item>
std::vector<Item> collect_for(Netlink &netlink, Request request, int type,
			      const std::optional<Address> &remote,
			      Item (*read)(const Attributes &))
{
	if (remote)
		request.put_bytes(type, remote->bytes());

	auto items = collect(netlink, request, read);

	std::erase_if(items, [&](const Item &item) { return !matches(item.remote, remote); });
	return items;
}

} // namespace

std::optional<Address> parse_filter(const std::optional<std::string> &text)
{
	return text ? std::optional(Address::parse(*text)) : std::nullopt;
}

bool matches(const Address &address, const std::optional<Address> &filter)
{
	return !filter || (std::ranges::equal(address.bytes(), filter->bytes()) &&
			   (filter->scope() == 0 || filter->scope() == address.scope()));
}

ModuleInfo Kernel::info()
{
	ModuleInfo info{};

	netlink_.call(request_for(SRD_CMD_INFO_GET), [&](const Attributes &reply) {
		info = {reply.has(SRD_A_INFO_LISTENING), reply.has(SRD_A_INFO_ENCRYPTING)};
	});
	return info;
}

std::vector<Setting> Kernel::settings()
{
	return collect(netlink_, request_for(SRD_CMD_CONFIG_GET), read_setting);
}

std::vector<Override> Kernel::overrides()
{
	return collect(netlink_, request_for(SRD_CMD_OVERRIDE_GET), read_override);
}

std::vector<Rule> Kernel::rules()
{
	return collect(netlink_, request_for(SRD_CMD_RULE_GET), read_rule);
}

void Kernel::configure(const std::vector<Change> &changes, const std::vector<RuleChange> &rules,
		       Start start)
{
	constexpr std::size_t room_for_change = 128;
	Request request = request_for(SRD_CMD_CONFIG_SET,
				      (changes.size() + rules.size() + 1) * room_for_change);
	std::vector<std::size_t> starts;
	const auto put_all = [&](int type, const auto &list) {
		for (const auto &change : list) {
			starts.push_back(request.size());
			request.put_nest(type, [&] { put_change(request, change); });
		}
	};

	if (start == Start::defaults)
		request.put_flag(SRD_A_CONFIG_REPLACE);
	if (start == Start::without_rules)
		request.put_flag(SRD_A_CONFIG_FLUSH_RULES);
	put_all(SRD_A_CONFIG_SETTING, changes);
	put_all(SRD_A_CONFIG_RULE, rules);
	try {
		netlink_.call(request);
	} catch (const KernelError &error) {
		const auto next = std::ranges::upper_bound(starts, error.offset.value_or(0));

		if (next != starts.begin())
			throw ChangeRefused(error, next - starts.begin() - 1);
		if (error.number == EMSGSIZE)
			throw KernelError(EMSGSIZE, "too many settings for one request");
		throw;
	}
}

std::vector<Counter> Kernel::counters()
{
	return collect(netlink_, request_for(SRD_CMD_STATS_GET), read_counter);
}

std::vector<BoundSocket> Kernel::sockets()
{
	return collect(netlink_, request_for(SRD_CMD_SOCKET_GET), read_socket);
}

std::vector<Peer> Kernel::peers(const std::optional<Address> &remote)
{
	return collect_for(netlink_, request_for(SRD_CMD_PEER_GET), SRD_A_PEER_REMOTE, remote,
			   read_peer);
}

std::vector<Tunnel> Kernel::tunnels()
{
	return collect(netlink_, request_for(SRD_CMD_TUNNEL_GET), read_tunnel);
}

void Kernel::flush_peers(const std::optional<Address> &remote)
{
	Request request = request_for(SRD_CMD_PEER_FLUSH);

	if (remote)
		put_address(request, SRD_A_PEER_REMOTE, SRD_A_PEER_SCOPE, *remote);
	netlink_.call(request);
}

std::vector<Path> Kernel::paths(const std::optional<Address> &remote)
{
	return collect_for(netlink_, request_for(SRD_CMD_PATH_GET), SRD_A_PATH_REMOTE, remote,
			   read_path);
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
	const Answer answer = ping_together({probe}).front();

	if (answer.error != 0)
		throw KernelError(answer.error, std::generic_category().message(answer.error));
	return answer;
}

std::vector<Answer> Kernel::ping_together(const std::vector<Probe> &probes)
{
	std::vector<Request> requests;
	std::vector<Answer> answers;
	std::chrono::milliseconds patience{};

	for (const auto &probe : probes) {
		requests.push_back(request_for(probe));
		answers.push_back({probe.path.value_or(0), 0, 0, ETIMEDOUT});
		patience = std::max(patience, std::chrono::milliseconds(probe.timeout_ms));
	}
	netlink_.await(requests, patience, [&](std::size_t index, const Attributes &reply) {
		answers[index] = {reply.get<uint32_t>(SRD_A_PING_PATH),
				  reply.get<uint16_t>(SRD_A_PING_PORT),
				  reply.get<uint64_t>(SRD_A_PING_RTT),
				  static_cast<int>(reply.get<uint32_t>(SRD_A_PING_ERROR))};
	});
	return answers;
}

std::vector<Key> Kernel::keys()
{
	return collect(netlink_, request_for(SRD_CMD_KEY_GET), read_key);
}

Fingerprint Kernel::add_key(std::span<const std::byte> secret)
{
	Request request = request_for(SRD_CMD_KEY_ADD);
	Fingerprint fingerprint;

	request.put_bytes(SRD_A_KEY_SECRET, secret);
	netlink_.call(request, [&](const Attributes &reply) {
		fingerprint = read_fingerprint(reply, SRD_A_KEY_FINGERPRINT);
	});
	return fingerprint;
}

void Kernel::delete_key(int attribute, std::span<const std::byte> bytes)
{
	Request request = request_for(SRD_CMD_KEY_DEL);

	request.put_bytes(attribute, bytes);
	netlink_.call(request);
}

bool Kernel::listen(const std::function<void(const Event &)> &read)
{
	return netlink_.listen([&](const Attributes &message) { read(read_event(message)); });
}

} // namespace srd
