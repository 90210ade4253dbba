// SPDX-License-Identifier: GPL-2.0
#include "echo.hpp"

#include <algorithm>
#include <limits>

namespace srd::bench {

bool echo_one(Connection &connection, std::span<std::byte> buffer)
{
	const auto length = connection.receive(buffer);

	if (!length)
		return false;
	// Sending it back at the right length would hide the damage from the client.
	if (*length != buffer.size())
		throw std::runtime_error("a request has the wrong length");
	connection.send(buffer);
	return true;
}

EchoServer::EchoServer(const Service &service)
	: Server(service, [size = service.message_size](Connection &connection) {
		  std::vector<std::byte> buffer(size);

		  while (echo_one(connection, buffer))
			  continue;
	  })
{
}

EchoClient::EchoClient(const Service &service, std::size_t sockets, std::size_t requests)
	: requests_(requests, service.message_size), ledger_(requests_)
{
	due_.reserve(requests);
	while (lanes_.size() < sockets) {
		auto &lane = lanes_.emplace_back(Lane{Connection::to(service), {}});

		readers_.emplace_back([this, &lane] {
			for (Inbox inbox(ledger_, 1); inbox.receive(lane.connection);)
				inbox.check();
		});
	}
}

void EchoClient::send(std::size_t count, Duration interval)
{
	auto due = Clock::now() + interval;

	for (; count > 0; count--, due += interval) {
		const auto number = due_.size();
		auto &lane = lanes_[number % lanes_.size()];

		due_.push_back(due);
		lane.backlog.push_back(requests_[number]);
		std::this_thread::sleep_until(due);
		lane.flush();
	}
	// The last request gets its interval too, undisturbed by what the caller does next.
	std::this_thread::sleep_until(due);
}

void EchoClient::finish(Duration patience)
{
	const auto deadline = Clock::now() + patience;

	while (!ledger_.wait_for(due_.size(), 10ms) && Clock::now() < deadline)
		std::ranges::for_each(lanes_, &Lane::flush);
}

std::vector<double> EchoClient::latencies(std::size_t first, std::size_t count) const
{
	std::vector<double> latencies(count, std::numeric_limits<double>::infinity());

	for (std::size_t i = 0; i < count; i++)
		if (const auto arrival = ledger_.arrival(first + i); arrival != Ledger::never)
			latencies[i] = milliseconds(arrival - due_[first + i]);
	return latencies;
}

void EchoClient::Lane::flush()
{
	for (; !backlog.empty(); backlog.pop_front()) {
		backlog.front() = connection.try_send(backlog.front());
		if (!backlog.front().empty())
			return;
	}
}

} // namespace srd::bench
