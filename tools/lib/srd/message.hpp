// SPDX-License-Identifier: GPL-2.0
// What accompanies a message, and its translation to and from control messages.
#pragma once

#include <srd/address.hpp>
#include <srd/options.hpp>

#include <linux/errqueue.h>

#include <algorithm>
#include <optional>
#include <system_error>
#include <vector>

namespace srd {

// For one send. What is left empty follows the socket.
struct SendOptions {
	std::optional<Address> to{};
	std::optional<Address> from{}; // one of this host's addresses; the port is ignored
	unsigned interface = 0;	       // picks the address, if `from` is 0.0.0.0 or ::
	std::optional<DeliveryMode> delivery{};
	std::optional<std::uint64_t> cookie{};
	std::optional<bool> receipt{};
	std::optional<std::chrono::nanoseconds> deadline{};
	std::optional<std::uint32_t> priority{};
	int flags = 0; // such as MSG_DONTWAIT
};

struct Received {
	std::error_code error{};     // if set, the rest is empty
	std::span<std::byte> data{}; // the part of the buffer that was filled
	std::size_t size = 0;	     // of the whole message, so more than data's if it was cut
	Address from{};
	bool gap = false; // ordered messages before this one may be missing
	// With option::packet_info_v4 or packet_info_v6. The port is 0.
	std::optional<Address> to{};
	unsigned interface = 0;
	// With option::timestamps.
	std::optional<std::chrono::system_clock::time_point> time{};
};

// One message that failed or, if there is no error, several that were delivered.
struct Report {
	std::error_code error{};
	std::vector<std::uint64_t> cookies{};
	// Only of a failure.
	Address to{};
	std::size_t size = 0;
};

namespace detail {

// Room for the control messages of any call. A full batch of receipts needs the most.
struct Control {
	alignas(cmsghdr) std::array<std::byte, 1024> bytes;
};

template <typename Value> void append(msghdr &header, int level, int type, const Value &value)
{
	auto *const place = static_cast<std::byte *>(header.msg_control) + header.msg_controllen;
	cmsghdr item{};

	item.cmsg_len = CMSG_LEN(sizeof(value));
	item.cmsg_level = level;
	item.cmsg_type = type;
	std::memset(place, 0, CMSG_SPACE(sizeof(value)));
	std::memcpy(place, &item, sizeof(item));
	std::memcpy(place + CMSG_LEN(0), &value, sizeof(value));
	header.msg_controllen += CMSG_SPACE(sizeof(value));
}

// A control message has the level, name and form of the option that it overrides.
template <typename Value, typename Raw>
void append(msghdr &header, Option<Value, Raw> option, const std::optional<Value> &value)
{
	Raw raw{};

	if (!value)
		return;
	convert(*value, raw);
	append(header, option.level, option.name, raw);
}

inline void append_source(msghdr &header, const Address &source, unsigned interface)
{
	in_pktinfo v4{static_cast<int>(interface), {}, {}};
	in6_pktinfo v6{{}, interface != 0 ? interface : source.scope()};

	if (source.family() == AF_INET) {
		std::memcpy(&v4.ipi_spec_dst, source.bytes().data(), sizeof(in_addr));
		append(header, IPPROTO_IP, IP_PKTINFO, v4);
	} else {
		std::memcpy(&v6.ipi6_addr, source.bytes().data(), sizeof(in6_addr));
		append(header, IPPROTO_IPV6, IPV6_PKTINFO, v6);
	}
}

inline std::span<const std::byte> payload(const cmsghdr &item)
{
	return {reinterpret_cast<const std::byte *>(&item) + CMSG_LEN(0),
		item.cmsg_len - CMSG_LEN(0)};
}

template <typename Value> Value value_of(const cmsghdr &item)
{
	Value value{};

	std::memcpy(&value, payload(item).data(), std::min(sizeof(value), payload(item).size()));
	return value;
}

inline bool is(const cmsghdr &item, int level, int type)
{
	return item.cmsg_level == level && item.cmsg_type == type;
}

inline void decode(const cmsghdr &item, Received &received)
{
	using namespace std::chrono;

	if (is(item, SOL_SRD, SRD_GAP)) {
		received.gap = true;
	} else if (is(item, SOL_SOCKET, SCM_TIMESTAMPNS)) {
		const auto time = value_of<timespec>(item);

		received.time.emplace(duration_cast<system_clock::duration>(
			seconds(time.tv_sec) + nanoseconds(time.tv_nsec)));
	} else if (is(item, IPPROTO_IP, IP_PKTINFO)) {
		const auto info = value_of<in_pktinfo>(item);

		received.to = Address::from_bytes(std::as_bytes(std::span(&info.ipi_addr, 1)));
		received.interface = static_cast<unsigned>(info.ipi_ifindex);
	} else if (is(item, IPPROTO_IPV6, IPV6_PKTINFO)) {
		const auto info = value_of<in6_pktinfo>(item);
		const auto scope = IN6_IS_ADDR_LINKLOCAL(&info.ipi6_addr) ? info.ipi6_ifindex : 0;

		received.to =
			Address::from_bytes(std::as_bytes(std::span(&info.ipi6_addr, 1)), scope);
		received.interface = info.ipi6_ifindex;
	}
}

inline void decode(const cmsghdr &item, Report &report)
{
	if (is(item, SOL_SRD, SRD_RECVERR)) {
		const auto error = value_of<sock_extended_err>(item);

		if (error.ee_errno == 0)
			return;
		report.error.assign(static_cast<int>(error.ee_errno), std::generic_category());
		report.size = error.ee_info;
	} else if (is(item, SOL_SRD, SRD_COOKIE) || is(item, SOL_SRD, SRD_RECEIPT)) {
		report.cookies.resize(payload(item).size() / sizeof(std::uint64_t));
		std::copy_n(payload(item).begin(), std::span(report.cookies).size_bytes(),
			    std::as_writable_bytes(std::span(report.cookies)).begin());
	}
}

} // namespace detail
} // namespace srd
