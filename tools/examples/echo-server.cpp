// SPDX-License-Identifier: GPL-2.0
// Sends every message back. One socket serves any number of clients.
#include <cstdio>
#include <iostream>
#include <vector>

#include <srd/address.hpp>
#include <srd/descriptor.hpp>
#include <srd/family.hpp>

[[noreturn]] static void serve(const srd::Address &local)
{
	const srd::Descriptor server(
		srd::checked(socket(srd::address_family(), SOCK_DGRAM, 0), "socket"));
	std::vector<char> message(16 << 20); // The most that the settings can allow.

	srd::checked(bind(server.get(), local.data(), local.size()), "bind");
	std::cout << "Listening on " << local.host_and_port() << std::endl;
	for (;;) {
		srd::Address client;
		socklen_t client_size = srd::Address::capacity;
		const auto size =
			srd::checked(recvfrom(server.get(), message.data(), message.size(), 0,
					      client.data(), &client_size),
				     "recvfrom");

		// A client that has gone, or does not read, must not hold up the others.
		if (sendto(server.get(), message.data(), size, MSG_DONTWAIT, client.data(),
			   client_size) < 0)
			std::perror(client.host_and_port().c_str());
	}
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		std::cerr << "usage: srd-echo-server ADDRESS PORT\n"
			     "The address :: takes all of IPv4 and IPv6.\n";
		return 1;
	}
	try {
		serve(srd::Address::parse(argv[1], srd::Address::parse_port(argv[2])));
	} catch (const std::exception &error) {
		std::cerr << "srd-echo-server: " << error.what() << '\n';
		return 2;
	}
}
