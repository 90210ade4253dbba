// SPDX-License-Identifier: GPL-2.0
#include "transport.hpp"

#include "region.hpp"

namespace srd::fi {

Transport::Transport(const Port &port)
	: budget(setting::buffer_limit()), port_(port), next_id_((random_number() >> 2) + 1),
	  next_session_(static_cast<std::uint32_t>(random_number()))
{
}

Peer *Transport::find(const Address &address)
{
	const auto found = peers_.find(address);

	return found != peers_.end() ? found->second.get() : nullptr;
}

Peer *Transport::find_or_add(const Address &address)
{
	if (auto *const known = find(address))
		return known;
	// An idle peer can be forgotten: to it, that looks like a restart with nothing in flight.
	if (peers_.size() >= limits::peers && std::exchange(may_evict_, false))
		std::erase_if(peers_, [](const auto &entry) {
			const auto &peer = entry.second;

			return peer.use_count() == 1 && peer->idle();
		});
	if (peers_.size() >= limits::peers)
		return nullptr;

	const auto peer = std::make_shared<Peer>();

	peer->address = address;
	new_session(*peer);
	peers_.emplace(address, peer);
	return peer.get();
}

void Transport::new_session(Peer &peer)
{
	if (++next_session_ == 0)
		next_session_++;
	peer.session = next_session_;
	peer.session_open = false;
	peer.first_id = ++next_id_;
	peer.credit = limits::credit;
}

int Transport::request(Peer &peer, wire::Header &header, Watch watch, const Buffer &payload,
		       const Buffer &more)
{
	const Buffer head(&header, sizeof(header));

	header.session = peer.session;
	header.id = next_id_++;
	if (!peer.session_open)
		header.flags |= wire::opens_session;

	const Cookie cookie{header.id, watch == Watch::nobody};
	const int error = port_.send(peer.address, {&head, &payload, &more},
				     {Lane::ordered, cookie.packed(), watch == Watch::receipt});

	peer.session_open |= error == 0;
	retry_all_ |= error == EAGAIN;
	return error;
}

int Transport::send(Peer &peer, const wire::Header &header, const Buffer &payload, Lane lane)
{
	const Buffer head(&header, sizeof(header));
	const int error = port_.send(peer.address, {&head, &payload},
				     {lane, Cookie{next_id_, false}.packed()});

	if (error != 0 && error != EAGAIN)
		mark_broken(peer, error);
	return error;
}

void Transport::reply(Peer &peer, const wire::Header &header, Bytes payload)
{
	if (peer.replies.empty() &&
	    send(peer, header, {payload.data(), payload.size()}, Lane::urgent) != EAGAIN)
		return;
	retry_all_ |= peer.replies.empty();

	auto share = budget.take(payload.size());

	if (!share)
		return mark_broken(peer, FI_ENOBUFS);
	peer.replies.push_back({header, {payload.begin(), payload.end()}, std::move(share)});
	add_to_backlog(peer);
}

void Transport::stream(Peer &peer, Stream stream)
{
	peer.streams.push_back(std::move(stream));
	add_to_backlog(peer);
	retry_all_ = true;
}

void Transport::add_to_backlog(Peer &peer)
{
	if (!peer.backlogged)
		backlog_.push_back(peer.shared_from_this());
	peer.backlogged = true;
}

// A peer's streams take turns, so that no payload waits for the end of another.
bool Transport::send_chunk(Peer &peer)
{
	auto &stream = peer.streams.front();

	if (stream.memory && !stream.memory->open) {
		const auto refusal = wire::answer(stream.header, wire::Type::done, FI_EACCES);

		peer.streams.pop_front();
		reply(peer, refusal);
		return true;
	}

	const auto chunk = stream.source.slice(stream.header.offset, limits::chunk);

	if (send(peer, stream.header, chunk, Lane::plain) != 0)
		return false;
	stream.header.offset += chunk.size();
	if (stream.header.offset < stream.source.size()) {
		peer.streams.splice(peer.streams.end(), peer.streams, peer.streams.begin());
		return true;
	}
	if (stream.on_sent)
		stream.on_sent();
	peer.streams.pop_front();
	return true;
}

// Returns whether nothing is left.
bool Transport::drain(Peer &peer)
{
	for (; !peer.replies.empty(); peer.replies.pop_front()) {
		const auto &[header, payload, share] = peer.replies.front();

		if (send(peer, header, {payload.data(), payload.size()}, Lane::urgent) != 0)
			return false;
	}
	while (!peer.streams.empty())
		if (!send_chunk(peer))
			return false;
	return peer.replies.empty();
}

void Transport::flush(bool writable)
{
	if (!std::exchange(retry_all_, false) && !writable)
		return;
	backlog_.remove_if([&](const auto &peer) {
		peer->backlogged = !drain(*peer);
		return !peer->backlogged;
	});
	// Whoever is first gets most of the room.
	if (backlog_.size() > 1)
		backlog_.splice(backlog_.end(), backlog_, backlog_.begin());
}

bool Transport::owes_replies() const
{
	return std::ranges::any_of(backlog_,
				   [](const auto &peer) { return !peer->replies.empty(); });
}

void Transport::mark_broken(Peer &peer, int error)
{
	if (peer.broken != 0)
		return;
	broken_.push_back(peer.shared_from_this());
	peer.broken = error;
}

std::shared_ptr<Peer> Transport::next_broken()
{
	if (broken_.empty())
		return nullptr;

	auto peer = std::move(broken_.back());

	broken_.pop_back();
	return peer;
}

void Transport::start_afresh(Peer &peer)
{
	port_.cancel(peer.address);
	peer.replies.clear();
	peer.streams.clear();
	new_session(peer);
	retry_all_ = true;
}

} // namespace srd::fi
