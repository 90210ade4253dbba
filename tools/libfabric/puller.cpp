// SPDX-License-Identifier: GPL-2.0
#include "puller.hpp"

#include "region.hpp"

namespace srd::fi {

void Puller::pull(Peer &peer, const wire::Header &offer, const Buffer &place, Bound bound,
		  std::shared_ptr<const Memory> memory, Finish finish)
{
	const bool charged = bound == Bound::by_budget;
	auto share = charged ? transport_.budget.take() : Budget::Share(nullptr, 0);
	const Sinks::key_type key(&peer, offer.id);
	const int error = sinks_.contains(key) ? EPROTO : charged && !share ? FI_ENORX : 0;

	if (error != 0 || place.size() == 0) {
		finish(error);
		return transport_.reply(peer, wire::answer(offer, wire::Type::done, error));
	}
	sinks_.emplace(key, Sink{place, place.size(), std::move(memory), std::move(finish),
				 std::move(share)});
	peer.as_initiator.awaited++;
	transport_.reply(peer, wire::answer(offer, wire::Type::pull, 0, place.size()));
}

Puller::Sinks::iterator Puller::end(Sinks::iterator sink, int error)
{
	sink->second.finish(error);
	sink->first.first->as_initiator.awaited--;
	return sinks_.erase(sink);
}

void Puller::on_chunk(Peer &peer, const wire::Header &header, Bytes payload)
{
	const auto found = sinks_.find({&peer, header.id});

	if (found == sinks_.end())
		return;

	auto &sink = found->second;
	const auto place = sink.place.slice(header.offset, payload.size());
	int error = 0;

	if (place.size() != payload.size() || payload.size() > sink.missing) {
		error = EPROTO;
	} else if (sink.memory && !sink.memory->open) {
		error = FI_EACCES;
	} else {
		place.fill(payload);
		sink.missing -= payload.size();
		if (sink.missing != 0)
			return;
	}
	end(found, error);
	transport_.reply(peer, wire::answer(header, wire::Type::done, error));
}

void Puller::on_withdrawal(Peer &peer, const wire::Header &header)
{
	if (const auto found = sinks_.find({&peer, header.id}); found != sinks_.end())
		end(found, FI_ECONNRESET);
}

void Puller::fail(Peer &peer, int error)
{
	auto sink = sinks_.lower_bound({&peer, 0});

	while (sink != sinks_.end() && sink->first.first == &peer)
		sink = end(sink, error);
}

} // namespace srd::fi
