// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <charconv>
#include <compare>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>

namespace srd {

// Or the number itself, if there is no such interface.
inline std::string interface_name(std::uint32_t index)
{
	std::array<char, IF_NAMESIZE> name{};

	return if_indextoname(index, name.data()) != nullptr ? name.data() : std::to_string(index);
}

// An IPv4 or IPv6 socket address. An empty one has room for recvfrom() to fill.
class Address {
public:
	static constexpr socklen_t capacity = sizeof(sockaddr_in6);

	// Takes 192.0.2.1, 2001:db8::1 or fe80::1%eth0, and throws std::invalid_argument.
	static Address parse(const std::string &text, std::uint16_t port = 0)
	{
		const auto percent = text.find('%');
		in_addr v4{};
		in6_addr v6{};

		if (inet_pton(AF_INET, text.c_str(), &v4) == 1)
			return from_bytes(std::as_bytes(std::span(&v4, 1)), 0, port);
		if (inet_pton(AF_INET6, text.substr(0, percent).c_str(), &v6) != 1)
			throw std::invalid_argument("\"" + text + "\" is not an IP address");

		const auto scope =
			percent == std::string::npos ? 0 : parse_scope(text.substr(percent + 1));

		return from_bytes(std::as_bytes(std::span(&v6, 1)), scope, port);
	}

	static std::uint16_t parse_port(const std::string &text)
	{
		const char *const end = text.data() + text.size();
		std::uint16_t port = 0;
		const auto result = std::from_chars(text.data(), end, port);

		if (result.ec != std::errc() || result.ptr != end)
			throw std::invalid_argument("\"" + text + "\" is not a port");
		return port;
	}

	// Takes the 4 or 16 bytes of an IP address.
	static Address from_bytes(std::span<const std::byte> bytes, std::uint32_t scope = 0,
				  std::uint16_t port = 0)
	{
		Address address;

		if (bytes.size() == sizeof(in_addr)) {
			address.v4_ = {AF_INET, htons(port), {}, {}};
			std::memcpy(&address.v4_.sin_addr, bytes.data(), bytes.size());
		} else if (bytes.size() == sizeof(in6_addr)) {
			address.v6_ = {AF_INET6, htons(port), 0, {}, scope};
			std::memcpy(&address.v6_.sin6_addr, bytes.data(), bytes.size());
		} else {
			throw std::invalid_argument("an IP address has 4 or 16 bytes");
		}
		return address;
	}

	int family() const { return v6_.sin6_family; }
	std::uint16_t port() const { return ntohs(v6_.sin6_port); }
	void set_port(std::uint16_t port) { v6_.sin6_port = htons(port); }
	std::uint32_t scope() const { return family() == AF_INET6 ? v6_.sin6_scope_id : 0; }

	sockaddr *data() { return reinterpret_cast<sockaddr *>(&v6_); }
	const sockaddr *data() const { return reinterpret_cast<const sockaddr *>(&v6_); }
	socklen_t size() const { return family() == AF_INET ? sizeof(v4_) : sizeof(v6_); }

	std::span<const std::byte> bytes() const
	{
		if (family() == AF_INET)
			return std::as_bytes(std::span(&v4_.sin_addr, 1));
		return std::as_bytes(std::span(&v6_.sin6_addr, 1));
	}

	// A socket for both families sees IPv4 hosts as ::ffff:192.0.2.1. This gives 192.0.2.1.
	Address unmapped() const
	{
		if (family() == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&v6_.sin6_addr))
			return from_bytes(bytes().last(sizeof(in_addr)), 0, port());
		return *this;
	}

	// The form that parse() takes, so without the port.
	std::string host() const
	{
		std::array<char, INET6_ADDRSTRLEN> text{};

		inet_ntop(family(), bytes().data(), text.data(), text.size());
		return text.data() + (scope() == 0 ? "" : '%' + interface_name(scope()));
	}

	// 192.0.2.1:7 or [2001:db8::1]:7
	std::string host_and_port() const
	{
		return (family() == AF_INET ? host() : '[' + host() + ']') + ':' +
		       std::to_string(port());
	}

	// An arbitrary order, for maps.
	std::strong_ordering operator<=>(const Address &other) const
	{
		if (const auto order = std::tuple(family(), port(), scope()) <=>
				       std::tuple(other.family(), other.port(), other.scope());
		    std::is_neq(order))
			return order;
		return std::memcmp(bytes().data(), other.bytes().data(), bytes().size()) <=> 0;
	}

	bool operator==(const Address &other) const { return std::is_eq(*this <=> other); }

private:
	static std::uint32_t parse_scope(const std::string &name)
	{
		const char *const end = name.data() + name.size();
		std::uint32_t index = if_nametoindex(name.c_str());

		if (index != 0)
			return index;
		if (std::from_chars(name.data(), end, index).ptr != end || index == 0)
			throw std::invalid_argument("there is no interface \"" + name + "\"");
		return index;
	}

	// Both begin with the family and the port, so either member can read those.
	union {
		sockaddr_in6 v6_{};
		sockaddr_in v4_;
	};
};

} // namespace srd
