// SPDX-License-Identifier: GPL-2.0
// The system calls of an endpoint. None of them waits, and none allocates.
#pragma once

#include "buffer.hpp"

#include <srd/address.hpp>
#include <srd/descriptor.hpp>

#include <initializer_list>

namespace srd::fi {

// Throws if the module is not loaded.
Descriptor open_socket();

// How a message travels.
enum class Lane {
	plain,	 // in any order
	urgent,	 // in any order, but ahead of plain messages
	ordered, // as urgent, and in order
};

struct Terms {
	Lane lane = Lane::plain;
	std::uint64_t cookie = 0;
	bool receipt = false;
};

// One failed message or, without an error, several delivered ones.
struct Outcome {
	int error = 0;
	Address to;
	std::array<std::uint64_t, 64> cookies;
	std::size_t count = 0;
};

struct Arrival {
	Address from;
	std::size_t size = 0; // of the whole message, even if it did not fit
};

class Port {
public:
	explicit Port(const Address &local);

	int fd() const { return descriptor_.get(); }
	const Address &address() const { return address_; }
	void report_failures() const;

	// Takes up to three buffers. Returns 0 or an errno.
	int send(const Address &to, std::initializer_list<const Buffer *> parts,
		 const Terms &terms = {}) const;
	// Fills one buffer for each message, and returns how many there were.
	std::size_t receive(std::span<const Buffer> buffers, std::span<Arrival> arrivals) const;
	bool next_outcome(Outcome &outcome) const;
	void cancel(const Address &to) const;

	static constexpr std::size_t batch = 4; // the most buffers that receive() takes

private:
	Descriptor descriptor_;
	Address address_;
};

} // namespace srd::fi
