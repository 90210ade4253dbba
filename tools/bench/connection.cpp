// SPDX-License-Identifier: GPL-2.0
#include "connection.hpp"

namespace srd::bench {
namespace {

Address source_address_for(const Address &destination)
{
	const Descriptor probe(checked(socket(destination.family(), SOCK_DGRAM, 0), "socket"));
	Address source;
	socklen_t size = Address::capacity;

	checked(connect(probe.get(), destination.data(), destination.size()), "connect");
	checked(getsockname(probe.get(), source.data(), &size), "getsockname");
	source.set_port(0);
	return source;
}

} // namespace

Connection Connection::to(const Service &service)
{
	auto socket = service.open();

	if (service.protocol.needs_bind()) {
		const auto source = source_address_for(service.address);

		checked(bind(socket.get(), source.data(), source.size()), "bind");
	}
	checked(connect(socket.get(), service.address.data(), service.address.size()), "connect");
	return {std::move(socket), service.protocol.is_stream() ? Mode::stream : Mode::datagram};
}

void Connection::send(Bytes message)
{
	while (!message.empty())
		message = message.subspan(checked(send_some(message, 0), "send"));
}

Bytes Connection::try_send(Bytes message)
{
	const auto sent = send_some(message, MSG_DONTWAIT);

	return sent < 0 && errno == EAGAIN ? message : message.subspan(checked(sent, "send"));
}

std::optional<std::size_t> Connection::receive(std::span<std::byte> buffer)
{
	socklen_t size = Address::capacity;

	if (mode_ == Mode::stream)
		return fill(buffer);
	if (mode_ == Mode::datagram)
		return checked(recv(socket_.get(), buffer.data(), buffer.size(), MSG_TRUNC),
			       "recv");
	return checked(recvfrom(socket_.get(), buffer.data(), buffer.size(), MSG_TRUNC,
				last_sender_.data(), &size),
		       "recvfrom");
}

ssize_t Connection::send_some(Bytes bytes, int flags)
{
	if (mode_ == Mode::reply)
		return sendto(socket_.get(), bytes.data(), bytes.size(), flags, last_sender_.data(),
			      last_sender_.size());
	// RDS refuses MSG_NOSIGNAL, and only streams raise the signal.
	return ::send(socket_.get(), bytes.data(), bytes.size(),
		      mode_ == Mode::stream ? flags | MSG_NOSIGNAL : flags);
}

std::optional<std::size_t> Connection::fill(std::span<std::byte> buffer)
{
	for (auto rest = buffer; !rest.empty();) {
		const auto got = recv(socket_.get(), rest.data(), rest.size(), MSG_WAITALL);

		if (got == 0 || (got < 0 && errno == ECONNRESET))
			return std::nullopt;
		rest = rest.subspan(checked(got, "recv"));
	}
	return buffer.size();
}

} // namespace srd::bench
