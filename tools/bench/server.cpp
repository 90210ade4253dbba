// SPDX-License-Identifier: GPL-2.0
#include "server.hpp"

namespace srd::bench {

Server::Server(const Service &service, Handler handler) : handler_(std::move(handler))
{
	auto socket = service.open();

	checked(bind(socket.get(), service.address.data(), service.address.size()), "bind");
	if (!service.protocol.is_stream()) {
		serve(std::move(socket), Connection::Mode::reply);
		return;
	}
	checked(listen(socket.get(), SOMAXCONN), "listen");
	listener_ = std::move(socket);
	acceptor_.emplace([this] {
		for (;;) {
			const int accepted =
				accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);

			serve(Descriptor(checked(accepted, "accept")), Connection::Mode::stream);
		}
	});
}

void Server::serve(Descriptor socket, Connection::Mode mode)
{
	auto &connection = connections_.emplace_back(std::move(socket), mode);

	workers_.emplace_back([this, &connection] { handler_(connection); });
}

} // namespace srd::bench
