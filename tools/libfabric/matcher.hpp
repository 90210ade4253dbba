// SPDX-License-Identifier: GPL-2.0
// Pairs arriving messages with the program's receives, each in its order.
#pragma once

#include "endpoint.hpp"
#include "puller.hpp"

namespace srd::fi {

class Matcher {
public:
	Matcher(Endpoint &endpoint, Transport &transport, Puller &puller)
		: endpoint_(endpoint), transport_(transport), puller_(puller)
	{
	}

	// `from` is null if any sender will do. Returns 0 or an errno.
	int post(const Receive &receive, Peer *from);
	bool cancel(void *context);
	// Takes an eager message or an offer.
	void on_message(Peer &peer, const wire::Header &header, Bytes payload);
	// Lets the receives that are directed at the peer report its untold error.
	void tell(Peer &peer);

private:
	// A multi-receive buffer is the program's again when it is retired and nothing is filling
	// it.
	struct Lease {
		std::size_t used = 0, filling = 0;
		bool retired = false;
	};

	struct Posted : Receive {
		std::shared_ptr<Peer> from;
		std::shared_ptr<Lease> lease;

		bool matches(const Peer &peer, const wire::Header &header) const;
	};

	struct Unexpected {
		std::shared_ptr<Peer> peer;
		wire::Header header;
		std::vector<std::byte> payload;
		Budget::Share share;
	};

	Completion describe(const Receive &receive, const Peer &peer,
			    const wire::Header &header) const;
	bool deliver(const Posted &receive, Peer &peer, const wire::Header &header, Bytes payload);
	void finish(Completion completion, std::uint64_t flags, Lease *lease);
	void abandon(const Posted &receive, int error);
	void peek(const Posted &receive);
	int claim(const Posted &receive);
	void discard(const Unexpected &message);
	void return_credit(Peer &peer, const wire::Header &header);

	Endpoint &endpoint_;
	Transport &transport_;
	Puller &puller_;
	// Without tags, and with them.
	std::array<std::list<Posted>, 2> posted_;
	std::array<std::list<Unexpected>, 2> unexpected_;
	std::unordered_map<void *, Unexpected> claimed_; // by context
	std::size_t filling_ = 0;			 // receives whose payload is on its way
};

} // namespace srd::fi
