// SPDX-License-Identifier: GPL-2.0
#include "protocol.hpp"

#include <srd/family.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <linux/rds.h>
#include <linux/sctp.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace srd::bench {
namespace {

// In the order of Protocol::Kind.
constexpr std::array kind_names{"srd", "tcp", "udp", "mptcp", "sctp", "rds"};

Protocol::Kind parse_kind(const std::string &name)
{
	const auto *const found = std::ranges::find(kind_names, name);

	if (found == kind_names.end())
		throw std::invalid_argument("there is no protocol \"" + name + "\"");
	return static_cast<Protocol::Kind>(found - kind_names.begin());
}

Descriptor open_socket(int family, int type, int protocol = 0)
{
	return Descriptor(checked(socket(family, type | SOCK_CLOEXEC, protocol), "socket"));
}

template <typename Value>
void set_option(const Descriptor &socket, int level, int name, const Value &value)
{
	checked(setsockopt(socket.get(), level, name, &value, sizeof(value)), "setsockopt");
}

// TCP grows its buffers to megabytes and SRD starts there. The others would refuse large messages.
Descriptor with_large_buffers(Descriptor socket, std::size_t message_size)
{
	const auto bytes = static_cast<int>(std::max<std::size_t>(4 << 20, message_size));

	set_option(socket, SOL_SOCKET, SO_SNDBUFFORCE, bytes);
	set_option(socket, SOL_SOCKET, SO_RCVBUFFORCE, bytes);
	return socket;
}

Descriptor open_sctp(int ip_family)
{
	auto socket = open_socket(ip_family, SOCK_STREAM, IPPROTO_SCTP);
	sctp_sndinfo defaults{};

	defaults.snd_flags = SCTP_UNORDERED;
	set_option(socket, IPPROTO_SCTP, SCTP_DEFAULT_SNDINFO, defaults);
	set_option(socket, IPPROTO_SCTP, SCTP_NODELAY, 1);
	return socket;
}

Descriptor open_rds()
{
	auto socket = open_socket(AF_RDS, SOCK_SEQPACKET);

	set_option(socket, SOL_RDS, SO_RDS_TRANSPORT, RDS_TRANS_TCP);
	return socket;
}

} // namespace

Protocol::Protocol(const std::string &name, std::string congestion)
	: kind_(parse_kind(name)), congestion_(std::move(congestion))
{
}

std::vector<std::string> Protocol::names()
{
	return {kind_names.begin(), kind_names.end()};
}

bool Protocol::is_stream() const
{
	return kind_ == Kind::tcp || kind_ == Kind::mptcp || kind_ == Kind::sctp;
}

Descriptor Protocol::open(int ip_family, std::size_t message_size) const
{
	static const int srd_family = address_family();

	switch (kind_) {
	case Kind::srd:
		return open_socket(srd_family, SOCK_DGRAM);
	case Kind::udp:
		return with_large_buffers(open_socket(ip_family, SOCK_DGRAM), message_size);
	case Kind::sctp:
		return with_large_buffers(open_sctp(ip_family), message_size);
	case Kind::rds:
		return with_large_buffers(open_rds(), message_size);
	default:
		return open_tcp(ip_family);
	}
}

Descriptor Protocol::open_tcp(int ip_family) const
{
	auto socket = open_socket(ip_family, SOCK_STREAM, kind_ == Kind::mptcp ? IPPROTO_MPTCP : 0);

	set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
	set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
	if (!congestion_.empty())
		checked(setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, congestion_.data(),
				   congestion_.size()),
			"congestion control " + congestion_);
	return socket;
}

} // namespace srd::bench
