// SPDX-License-Identifier: GPL-2.0
// An endpoint's peers, and the sending of everything to them.
#pragma once

#include "names.hpp"
#include "peer.hpp"
#include "socket.hpp"

#include <unordered_map>

namespace srd::fi {

// What SRD gives back with a message's failure or receipt.
struct Cookie {
	std::uint64_t id;
	bool unwatched; // the program's message, though no operation waits for its outcome

	std::uint64_t packed() const { return id << 1 | unwatched; }
	static Cookie unpack(std::uint64_t value) { return {value >> 1, (value & 1) != 0}; }
};

class Transport {
public:
	// Who needs to hear what became of a request.
	enum class Watch { failure, receipt, nobody };

	explicit Transport(const Port &port);

	Peer *find(const Address &address);
	// Null if there are too many.
	Peer *find_or_add(const Address &address);
	const auto &peers() const { return peers_; }
	void allow_eviction() { may_evict_ = true; }

	// Fills in the header's session and id. Requests are never queued: returns 0 or an errno.
	int request(Peer &peer, wire::Header &header, Watch watch, const Buffer &payload = {},
		    const Buffer &more = {});
	void reply(Peer &peer, const wire::Header &header, Bytes payload = {});
	void stream(Peer &peer, Stream stream);
	// Sends what is queued, until the socket is full, if there is reason to try.
	void flush(bool writable);
	bool backlogged() const { return !backlog_.empty(); }
	bool owes_replies() const;

	// Errors are acted on later, when nothing is iterating over what they destroy.
	void mark_broken(Peer &peer, int error);
	std::shared_ptr<Peer> next_broken();
	// Drops all that is queued for the peer, here and in the socket, and starts a new session.
	void start_afresh(Peer &peer);

	Budget budget;

private:
	int send(Peer &peer, const wire::Header &header, const Buffer &payload, Lane lane);
	bool send_chunk(Peer &peer);
	bool drain(Peer &peer);
	void add_to_backlog(Peer &peer);
	void new_session(Peer &peer);

	const Port &port_;
	std::unordered_map<Address, std::shared_ptr<Peer>, AddressHash> peers_;
	std::list<std::shared_ptr<Peer>> backlog_;
	std::vector<std::shared_ptr<Peer>> broken_;
	// These start at random, so that a successor at our address is not taken for us.
	std::uint64_t next_id_;
	std::uint32_t next_session_;
	// There is new work, or the socket refused something. After a refusal, poll() no longer
	// shows room that it has shown before, perhaps only to the program.
	bool retry_all_ = false;
	bool may_evict_ = true;
};

} // namespace srd::fi
