// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "connection.hpp"
#include "worker.hpp"

#include <list>

namespace srd::bench {

// Listens on one socket. The handler runs in a thread for each connection, or in a single thread
// for all the clients of a protocol that has no connections.
class Server {
public:
	using Handler = std::function<void(Connection &)>;

	Server(const Service &service, Handler handler);

private:
	void serve(Descriptor socket, Connection::Mode mode);

	Handler handler_;
	Descriptor listener_;
	std::list<Connection> connections_;
	std::list<Worker> workers_;
	// Last, so that it stops adding to the lists before they go.
	std::optional<Worker> acceptor_;
};

} // namespace srd::bench
