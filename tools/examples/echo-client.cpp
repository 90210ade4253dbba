// SPDX-License-Identifier: GPL-2.0
// Sends each line of its input to an echo server, and prints the reply.
#include <iostream>

#include <srd/address.hpp>
#include <srd/descriptor.hpp>
#include <srd/family.hpp>

static void converse(const srd::Address &server)
{
	const srd::Descriptor client(
		srd::checked(socket(srd::address_family(), SOCK_DGRAM, 0), "socket"));

	// Connected, the socket reports a message that could not be delivered from recv().
	srd::checked(connect(client.get(), server.data(), server.size()), "connect");
	for (std::string line; std::getline(std::cin, line);) {
		std::string reply(line.size(), '\0');

		srd::checked(send(client.get(), line.data(), line.size(), 0), "send");
		reply.resize(
			srd::checked(recv(client.get(), reply.data(), reply.size(), 0), "recv"));
		std::cout << reply << std::endl;
	}
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		std::cerr << "usage: srd-echo-client ADDRESS PORT\n";
		return 1;
	}
	try {
		converse(srd::Address::parse(argv[1], srd::Address::parse_port(argv[2])));
	} catch (const std::exception &error) {
		std::cerr << "srd-echo-client: " << error.what() << '\n';
		return 2;
	}
}
