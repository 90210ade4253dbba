// SPDX-License-Identifier: GPL-2.0
#include "tap.hpp"

#include <linux/filter.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

#include <vector>

namespace srd::doctor {
namespace {

// SRD sends neither IP options nor extension headers, so every field is at a fixed place.
std::vector<sock_filter> filter_for(const Address &peer, std::uint16_t port)
{
	const bool ipv4 = peer.family() == AF_INET;
	const std::size_t source = ipv4 ? offsetof(iphdr, saddr) : offsetof(ip6_hdr, ip6_src);
	std::vector<sock_filter> program;
	const auto require = [&](std::uint16_t width, std::uint32_t offset, std::uint32_t value) {
		program.insert(program.end(), {BPF_STMT(BPF_LD | BPF_ABS | width, offset),
					       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0),
					       BPF_STMT(BPF_RET | BPF_K, 0)});
	};

	require(BPF_W, SKF_AD_OFF + SKF_AD_PKTTYPE, PACKET_HOST);
	require(BPF_W, SKF_AD_OFF + SKF_AD_PROTOCOL, ipv4 ? ETH_P_IP : ETH_P_IPV6);
	require(BPF_B, ipv4 ? offsetof(iphdr, protocol) : offsetof(ip6_hdr, ip6_nxt), IPPROTO_UDP);
	require(BPF_H, (ipv4 ? sizeof(iphdr) : sizeof(ip6_hdr)) + offsetof(udphdr, dest), port);
	for (std::size_t at = 0; at < peer.bytes().size(); at++)
		require(BPF_B, source + at, std::to_integer<std::uint32_t>(peer.bytes()[at]));
	program.push_back(BPF_STMT(BPF_RET | BPF_K, 1));
	return program;
}

} // namespace

// With no protocol until it is bound, the socket takes nothing before it has its filter.
Tap::Tap(const Address &peer, std::uint16_t port)
	: socket_(socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0))
{
	auto program = filter_for(peer, port);
	const sock_fprog filter{static_cast<std::uint16_t>(program.size()), program.data()};
	sockaddr_ll everything{};

	everything.sll_family = AF_PACKET;
	everything.sll_protocol = htons(ETH_P_ALL);
	if (setsockopt(socket_.get(), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) < 0 ||
	    bind(socket_.get(), reinterpret_cast<sockaddr *>(&everything), sizeof(everything)) < 0)
		socket_.reset();
}

std::optional<bool> Tap::saw_a_packet() const
{
	if (!socket_)
		return std::nullopt;
	return recv(socket_.get(), nullptr, 0, MSG_PEEK | MSG_DONTWAIT) >= 0;
}

} // namespace srd::doctor
