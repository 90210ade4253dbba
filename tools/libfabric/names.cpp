// SPDX-License-Identifier: GPL-2.0
#include "names.hpp"

#include "provider.hpp"

#include <netdb.h>

#include <algorithm>
#include <string_view>

namespace srd::fi {

std::optional<Address> read_name(const void *name, std::size_t size)
{
	Address address;

	if (name == nullptr || size < sizeof(sockaddr_in))
		return std::nullopt;
	std::memcpy(address.data(), name, sizeof(sa_family_t));
	if ((address.family() != AF_INET && address.family() != AF_INET6) || size < address.size())
		return std::nullopt;
	std::memcpy(address.data(), name, address.size());
	return address;
}

bool write_name(const Address &address, void *name, std::size_t &size)
{
	const auto room = size;

	size = address.size();
	if (room != 0)
		std::memcpy(name, address.data(), std::min(room, size));
	return room >= size;
}

std::optional<Address> resolve(const char *node, const char *service, int family, int flags)
{
	const addrinfo hints{.ai_flags = flags, .ai_family = family, .ai_socktype = SOCK_DGRAM};
	addrinfo *found = nullptr;

	if (const int error = getaddrinfo(node, service, &hints, &found); error != 0) {
		FI_INFO(&provider, FI_LOG_AV, "cannot resolve %s: %s\n",
			node != nullptr ? node : "the service", gai_strerror(error));
		return std::nullopt;
	}

	const auto address = read_name(found->ai_addr, found->ai_addrlen);

	freeaddrinfo(found);
	return address;
}

std::size_t AddressHash::operator()(const Address &address) const noexcept
{
	const auto bytes = address.bytes();
	const std::string_view host(reinterpret_cast<const char *>(bytes.data()), bytes.size());

	return std::hash<std::string_view>()(host) + address.port();
}

} // namespace srd::fi
