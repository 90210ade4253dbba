// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "ledger.hpp"
#include "server.hpp"

#include <deque>

namespace srd::bench {

// Receives a message of the buffer's size and sends it back. Returns false at a stream's end.
bool echo_one(Connection &connection, std::span<std::byte> buffer);

// Sends every message back.
class EchoServer : public Server {
public:
	explicit EchoServer(const Service &service);
};

// Sends requests on a schedule, in turn over several sockets, whether or not replies come.
class EchoClient {
public:
	EchoClient(const Service &service, std::size_t sockets, std::size_t requests);

	// Sends the next requests, one an interval. The schedule stands still between calls.
	void send(std::size_t count, Duration interval);
	// Waits for the replies that are still to come.
	void finish(Duration patience);

	// In milliseconds from when each request was due, and infinite if it went unanswered.
	std::vector<double> latencies(std::size_t first, std::size_t count) const;
	Delivery delivery() const { return ledger_.delivery(due_.size()); }

private:
	// A full socket keeps its requests waiting here, so that it cannot delay the others.
	struct Lane {
		Connection connection;
		std::deque<Bytes> backlog;

		void flush();
	};

	Messages requests_;
	Ledger ledger_;
	std::vector<Time> due_;
	std::deque<Lane> lanes_;
	std::list<Worker> readers_;
};

} // namespace srd::bench
