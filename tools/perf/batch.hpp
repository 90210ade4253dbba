// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "connection.hpp"

#include <array>

namespace srd::perf {

// Messages that go in one sendmmsg(), or come in one recvmmsg().
class Batch {
public:
	static constexpr std::size_t size = 64;

	Batch();
	Batch(const Batch &) = delete;
	Batch &operator=(const Batch &) = delete;

	// Says where a message is, or where it is to be put.
	void place(std::size_t index, Bytes message)
	{
		places_[index] = {const_cast<std::byte *>(message.data()), message.size()};
	}

	// Sends them all, over a connected socket.
	void send(const Socket &socket);
	// Waits for them all. A stream that has ended gives messages of no length.
	void receive(const Socket &socket);
	std::size_t length(std::size_t index) const { return headers_[index].msg_len; }

private:
	std::array<iovec, size> places_{};
	std::array<mmsghdr, size> headers_{};
};

} // namespace srd::perf
