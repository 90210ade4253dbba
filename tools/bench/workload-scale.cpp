// SPDX-License-Identifier: GPL-2.0
#include "echo.hpp"
#include "lab.hpp"
#include "meter.hpp"
#include "workload.hpp"

#include <sys/resource.h>

namespace srd::bench {
namespace {

// A lone client's next request would carry its ack, which a client among many must send bare.
// Waiting for longer than an ack is held makes both send it.
constexpr Duration ack_wait = 200us;
constexpr std::uint32_t first_crowd_address = 0x0a400001;

void give_a0_many_addresses()
{
	run_command("ip -n a0 route replace local 10.64.0.0/10 dev lo && "
		    "ip -n b0 route replace 10.64.0.0/10 via " +
		    host_address("a0", 0).host());
}

Address crowd_address(std::size_t member)
{
	const std::uint32_t address = htonl(first_crowd_address + member);

	return Address::from_bytes(std::as_bytes(std::span(&address, 1)));
}

std::vector<Connection> connect_clients(const Address &server, std::size_t count, bool own_hosts)
{
	const Visit visit("a0");
	std::vector<Connection> clients;

	for (std::size_t i = 0; i < count; i++) {
		Socket socket;

		if (own_hosts)
			socket.bind(crowd_address(i));
		socket.connect(server);
		clients.emplace_back(std::move(socket), Connection::Mode::datagram);
	}
	return clients;
}

double cost_of_ack_wait()
{
	constexpr int repeats = 1000;
	const Meter meter;

	for (int i = 0; i < repeats; i++)
		std::this_thread::sleep_for(ack_wait);
	return meter.busy() / repeats;
}

std::uint64_t packets_so_far()
{
	return arrivals_at("a0").packets + arrivals_at("b0").packets;
}

// The clients take turns to make a round trip to one socket.
Result take_turns(const Options &options, std::size_t client_count, std::uint16_t port)
{
	const Service service{options.transport(), host_address("b0", port), options.size};
	const std::size_t warm_up = options.warm_up + client_count;
	const Messages messages(warm_up + options.count, options.size);
	const double wait_cost = options.own_hosts ? cost_of_ack_wait() : 0;
	const auto count = static_cast<double>(options.count);
	Connection server(
		[&] {
			const Visit visit("b0");

			return service.listen();
		}(),
		Connection::Mode::reply);
	auto clients = connect_clients(service.address, client_count, options.own_hosts);
	std::vector<std::byte> buffer(options.size);
	Ledger ledger(messages);
	Inbox inbox(ledger, messages.count());
	Result result;
	const auto exchange_until = [&](std::size_t end) {
		while (inbox.held() < end) {
			auto &client = clients[inbox.held() % client_count];

			client.send(messages[inbox.held()]);
			echo_one(server, buffer);
			inbox.receive(client);
			if (options.own_hosts)
				std::this_thread::sleep_for(ack_wait);
		}
	};

	exchange_until(warm_up);

	const auto packets = packets_so_far();
	const Meter meter;

	exchange_until(messages.count());
	result.measured = {meter.start(), Clock::now(), options.count};
	result.figures["instructions"] = meter.busy() / count - wait_cost;
	result.figures["packets"] = static_cast<double>(packets_so_far() - packets) / count;
	inbox.check();
	result.delivery = ledger.delivery(messages.count());
	return result;
}

} // namespace

Result measure_scale(const Options &options)
{
	const rlimit files{options.pairs + 100, options.pairs + 100};

	if (options.protocol != "srd")
		throw std::invalid_argument("scale is for srd");
	checked(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
	if (options.own_hosts)
		give_a0_many_addresses();

	const auto alone = take_turns(options, 1, echo_port);
	auto result = take_turns(options, options.pairs, echo_port + 1);

	result.figures["alone_instructions"] = alone.figures.at("instructions");
	result.figures["alone_packets"] = alone.figures.at("packets");
	result.figures["over_alone"] =
		result.figures["instructions"] / result.figures["alone_instructions"];
	result.delivery += alone.delivery;
	return result;
}

} // namespace srd::bench
