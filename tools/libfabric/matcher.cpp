// SPDX-License-Identifier: GPL-2.0
#include "matcher.hpp"

namespace srd::fi {

bool Matcher::Posted::matches(const Peer &peer, const wire::Header &header) const
{
	return (!from || from.get() == &peer) &&
	       (kind == FI_MSG || ((tag ^ header.tag) & ~ignored) == 0);
}

Completion Matcher::describe(const Receive &receive, const Peer &peer,
			     const wire::Header &header) const
{
	const bool has_data = (header.flags & wire::has_data) != 0;

	return {.entry = {receive.context,
			  receive.kind | FI_RECV | (has_data ? FI_REMOTE_CQ_DATA : 0),
			  header.length, nullptr, has_data ? header.data : 0, header.tag},
		.source = endpoint_.source_of(peer.address)};
}

void Matcher::return_credit(Peer &peer, const wire::Header &header)
{
	if (header.session != peer.their_session)
		return;
	peer.credit_owed += header.length + limits::credit_extra;
	if (peer.credit_owed >= limits::credit / 4)
		transport_.reply(peer, wire::answer(header, wire::Type::credit, 0,
						    std::exchange(peer.credit_owed, 0)));
}

void Matcher::finish(Completion completion, std::uint64_t flags, Lease *lease)
{
	if (lease != nullptr && --lease->filling == 0 && lease->retired)
		completion.entry.flags |= FI_MULTI_RECV;
	endpoint_.complete(completion, flags);
}

// Returns whether the receive is used up.
bool Matcher::deliver(const Posted &receive, Peer &peer, const wire::Header &header, Bytes payload)
{
	const auto &lease = receive.lease;
	const auto place = receive.buffer.slice(lease ? lease->used : 0, header.length);
	auto completion = describe(receive, peer, header);

	completion.entry.len = place.size();
	completion.entry.buf =
		static_cast<char *>(receive.buffer.start()) + (lease ? lease->used : 0);
	completion.overflow = header.length - place.size();
	completion.error = completion.overflow != 0 ? FI_ETRUNC : 0;
	if (lease) {
		lease->used += place.size();
		lease->filling++;
		lease->retired = receive.buffer.size() - lease->used <
				 std::max<std::size_t>(endpoint_.min_multi_recv, 1);
	}
	if (header.type == wire::Type::eager) {
		place.fill(payload);
		finish(completion, receive.flags, lease.get());
		return_credit(peer, header);
	} else {
		filling_++;
		puller_.pull(peer, header, place,
			     lease ? Puller::Bound::by_budget : Puller::Bound::by_program, nullptr,
			     [this, completion, flags = receive.flags, lease](int error) mutable {
				     filling_--;
				     if (error != 0)
					     completion.error = error;
				     finish(completion, flags, lease.get());
			     });
	}
	return !lease || lease->retired;
}

void Matcher::on_message(Peer &peer, const wire::Header &header, Bytes payload)
{
	const bool tagged = (header.flags & wire::tagged) != 0;
	const bool eager = header.type == wire::Type::eager;
	auto &posted = posted_[tagged];
	const auto receive = std::ranges::find_if(
		posted, [&](const Posted &candidate) { return candidate.matches(peer, header); });

	if (receive != posted.end()) {
		if (deliver(*receive, peer, header, payload))
			posted.erase(receive);
	} else if (auto share = transport_.budget.take(payload.size())) {
		unexpected_[tagged].push_back({peer.shared_from_this(),
					       header,
					       {payload.begin(), payload.end()},
					       std::move(share)});
	} else {
		// To stop reading instead would hide the message that the program is waiting for.
		FI_WARN_SPARSE(&provider, FI_LOG_EP_DATA,
			       "FI_SRD_BUFFER_LIMIT is reached: refused a message from %s\n",
			       peer.address.host_and_port().c_str());
		if (eager)
			return_credit(peer, header);
		return transport_.reply(peer, wire::answer(header, wire::Type::refusal));
	}
	if (eager && (header.flags & wire::wants_answer) != 0)
		transport_.reply(peer, wire::answer(header, wire::Type::done));
}

int Matcher::post(const Receive &receive, Peer *from)
{
	const bool tagged = receive.kind == FI_TAGGED;
	auto &unexpected = unexpected_[tagged];
	Posted posted{receive, from != nullptr ? from->shared_from_this() : nullptr,
		      receive.flags & FI_MULTI_RECV ? std::make_shared<Lease>() : nullptr};

	if ((receive.flags & FI_CLAIM) != 0 &&
	    claimed_.contains(receive.context) == ((receive.flags & FI_PEEK) != 0))
		return FI_EINVAL;
	if ((receive.flags & FI_PEEK) != 0) {
		peek(posted);
		return 0;
	}
	if (posted_[0].size() + posted_[1].size() + filling_ >= limits::operations)
		return FI_EAGAIN;
	if ((receive.flags & FI_CLAIM) != 0)
		return claim(posted);
	for (auto message = unexpected.begin(); message != unexpected.end();) {
		if (!posted.matches(*message->peer, message->header)) {
			++message;
			continue;
		}

		const bool used_up =
			deliver(posted, *message->peer, message->header, message->payload);

		message = unexpected.erase(message);
		if (used_up)
			return 0;
	}
	posted_[tagged].push_back(std::move(posted));
	if (from != nullptr)
		tell(*from);
	return 0;
}

void Matcher::peek(const Posted &receive)
{
	auto &unexpected = unexpected_[true];
	const auto message = std::ranges::find_if(unexpected, [&](const Unexpected &candidate) {
		return receive.matches(*candidate.peer, candidate.header);
	});

	if (message == unexpected.end())
		return endpoint_.report_received(
			{{receive.context, FI_TAGGED | FI_RECV, 0, nullptr, 0, receive.tag},
			 FI_ENOMSG});
	endpoint_.report_received(describe(receive, *message->peer, message->header));
	if ((receive.flags & FI_DISCARD) != 0)
		discard(*message);
	else if ((receive.flags & FI_CLAIM) != 0)
		claimed_.emplace(receive.context, std::move(*message));
	else
		return;
	unexpected.erase(message);
}

int Matcher::claim(const Posted &receive)
{
	const auto node = claimed_.extract(receive.context);
	const auto &message = node.mapped();

	if ((receive.flags & FI_DISCARD) != 0) {
		endpoint_.report_received(describe(receive, *message.peer, message.header));
		discard(message);
	} else {
		deliver(receive, *message.peer, message.header, message.payload);
	}
	return 0;
}

void Matcher::discard(const Unexpected &message)
{
	if (message.header.type == wire::Type::eager)
		return_credit(*message.peer, message.header);
	else
		transport_.reply(*message.peer, wire::answer(message.header, wire::Type::done));
}

void Matcher::abandon(const Posted &receive, int error)
{
	if (receive.lease) {
		receive.lease->retired = true;
		receive.lease->filling++;
	}
	finish({{receive.context, receive.kind | FI_RECV, 0, nullptr, 0, receive.tag}, error},
	       receive.flags, receive.lease.get());
}

bool Matcher::cancel(void *context)
{
	for (auto &posted : posted_) {
		const auto receive = std::ranges::find(posted, context, &Receive::context);

		if (receive == posted.end())
			continue;
		abandon(*receive, FI_ECANCELED);
		posted.erase(receive);
		return true;
	}
	return false;
}

void Matcher::tell(Peer &peer)
{
	const int error = peer.untold;

	if (error == 0)
		return;
	for (auto &posted : posted_)
		posted.remove_if([&](const Posted &receive) {
			if (receive.from.get() != &peer)
				return false;
			abandon(receive, error);
			peer.untold = 0;
			return true;
		});
}

} // namespace srd::fi
