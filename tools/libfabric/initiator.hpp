// SPDX-License-Identifier: GPL-2.0
// This endpoint's own sends, reads, writes and atomic operations, until they finish.
#pragma once

#include "endpoint.hpp"
#include "transport.hpp"

namespace srd::fi {

class Initiator {
public:
	Initiator(Endpoint &endpoint, Transport &transport)
		: endpoint_(endpoint), transport_(transport)
	{
	}

	// Whether the transfer is short enough to go at once, but for the peer's credit.
	static bool lacks_credit(const Transfer &transfer, const Peer &peer);
	// Returns 0 or an errno, after which nothing has been sent or reported.
	int start(const Transfer &transfer, Peer &peer);

	void on_receipt(std::uint64_t id);
	void on_answer(Peer &peer, const wire::Header &header, Bytes payload);
	// Fails the peer's operations, as far as they are older than `end`.
	void fail(Peer &peer, int error, std::uint64_t end = UINT64_MAX);
	// Whether a message that the program takes for sent is still here.
	bool holds_copies() const { return copies_ != 0; }

private:
	struct Operation {
		Peer &peer;
		wire::Type type;
		std::uint64_t kind, flags;
		void *context;
		bool injected;
		Buffer buffer;		 // what will be pulled, or where the result goes
		std::size_t missing = 0; // of the result
		bool pulled = false;
		std::vector<std::byte> copy{};
	};
	using Operations = std::unordered_map<std::uint64_t, Operation>;

	void remember(const Transfer &transfer, Peer &peer, const wire::Header &header);
	Operations::iterator finish(Operations::iterator entry, int error);
	void on_pull(Operation &operation, const wire::Header &header);
	void on_reset(Peer &peer, const wire::Header &header);
	void on_read_chunk(Operations::iterator entry, const wire::Header &header, Bytes payload);
	void on_done(Operations::iterator entry, const wire::Header &header, Bytes payload);

	Endpoint &endpoint_;
	Transport &transport_;
	Operations operations_;
	std::size_t copies_ = 0; // in bytes
};

} // namespace srd::fi
