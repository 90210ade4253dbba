// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "buffer.hpp"
#include "wire.hpp"

#include <srd/address.hpp>

#include <functional>
#include <list>
#include <memory>
#include <utility>
#include <vector>

namespace srd::fi {

struct Memory;

// The memory that an endpoint spends because peers asked it to.
class Budget {
public:
	// Gives its bytes back when it goes.
	class Share {
	public:
		Share(Budget *budget, std::size_t size) : budget_(budget), size_(size) {}
		Share(Share &&other) noexcept
			: budget_(std::exchange(other.budget_, nullptr)), size_(other.size_)
		{
		}
		~Share()
		{
			if (budget_ != nullptr)
				budget_->left_ += size_;
		}

		explicit operator bool() const { return budget_ != nullptr; }

	private:
		Budget *budget_;
		std::size_t size_;
	};

	explicit Budget(std::size_t size) : left_(size) {}

	// For one record and so much payload. The share is empty if that is too much.
	Share take(std::size_t payload = 0)
	{
		const auto size = payload + limits::credit_extra;

		if (size > left_)
			return {nullptr, 0};
		left_ -= size;
		return {this, size};
	}

private:
	std::size_t left_;
};

// An answer for which the socket had no room.
struct Reply {
	wire::Header header;
	std::vector<std::byte> payload;
	Budget::Share share;
};

// A long payload on its way out. Its header's offset says how far it has got.
struct Stream {
	wire::Header header;
	Buffer source;
	std::shared_ptr<const Memory> memory{}; // if the peer is reading it
	Budget::Share share{nullptr, 0};
	std::function<void()> on_sent{};
};

// What we expect of a peer in one of its two roles. To hear from it in the other proves nothing:
// it may have restarted, and know nothing of what we wait for.
struct Expectation {
	std::size_t awaited = 0; // our operations, or its payloads
	bool heard = false;	 // since the last round of probes

	bool overdue() const { return awaited != 0 && !heard; }
	bool idle() const { return awaited == 0 && !heard; }
};

struct Peer : std::enable_shared_from_this<Peer> {
	Address address;

	// Our requests to it
	std::uint32_t session = 0;
	bool session_open = false;
	std::uint64_t first_id = 0; // failures of messages before this are old news
	std::size_t credit = limits::credit;

	// Its requests to us
	std::uint32_t their_session = 0;
	std::size_t credit_owed = 0;

	std::list<Reply> replies;
	std::list<Stream> streams;
	bool backlogged = false; // it is in the transport's list

	Expectation as_target, as_initiator;
	int broken = 0; // an error that is yet to be acted on
	int last_error = 0;
	int untold = 0; // an error that had no operation to report it

	bool idle() const { return as_target.idle() && as_initiator.idle(); }
};

} // namespace srd::fi
