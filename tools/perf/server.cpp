// SPDX-License-Identifier: GPL-2.0
#include "server.hpp"

#include "tls.hpp"

namespace srd::perf {

Server::Served::Served(Connection accepted, const Handler &handler)
	: connection(std::move(accepted)), worker([this, &handler] { handler(connection); })
{
}

Server::Server(const Service &service, Handler handler, std::size_t limit)
	: handler_(std::move(handler))
{
	auto socket = service.open();

	if (service.address.family() == AF_INET6)
		socket.set(option::v6_only, false);
	socket.bind(service.address);
	if (!service.protocol.is_stream()) {
		served_.emplace_back(Connection(std::move(socket), Connection::Mode::reply),
				     handler_);
		return;
	}
	checked(listen(socket.fd(), SOMAXCONN), "listen");
	listener_ = socket.release();
	acceptor_.emplace([this, protocol = service.protocol, limit] {
		while (!Worker::stopping())
			accept_one(protocol, limit);
	});
}

void Server::accept_one(const Protocol &protocol, std::size_t limit)
{
	Socket socket(Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)));

	served_.remove_if([](const Served &served) { return served.worker.finished(); });
	if (socket.fd() < 0) {
		// The error is of one connection, or a shortage that will pass.
		std::this_thread::sleep_for(1ms);
		return;
	}
	if (served_.size() >= limit)
		served_.pop_front();
	if (protocol.kind() == Protocol::Kind::tls)
		start_tls(socket, End::server);
	served_.emplace_back(Connection(std::move(socket), Connection::Mode::stream), handler_);
}

} // namespace srd::perf
