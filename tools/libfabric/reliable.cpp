// SPDX-License-Identifier: GPL-2.0
// FI_EP_RDM: reads the socket, hands each message to its part, and deals with peers that fail.
#include "initiator.hpp"
#include "matcher.hpp"
#include "target.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

namespace srd::fi {
namespace {

using wire::Type;

constexpr std::size_t longest_message = sizeof(wire::Header) + limits::chunk;
// So that a busy peer cannot keep a call from returning.
constexpr int batches_at_once = 16;
constexpr std::chrono::seconds tick(1), longest_linger(5);
// Another thread may take the event that a lingering one waits for.
constexpr std::chrono::milliseconds linger_step(10);

bool payload_fits(const wire::Header &header, std::size_t size)
{
	switch (header.type) {
	case Type::eager:
	case Type::write:
		return size == header.length && size <= limits::eager;
	case Type::atomic:
	case Type::chunk:
	case Type::read_chunk:
	case Type::done:
		return true; // only the operation knows
	default:
		return size == 0 && header.type <= Type::reset;
	}
}

class ReliableEndpoint final : public Endpoint {
public:
	ReliableEndpoint(Domain &domain, const fi_info &info, void *context)
		: Endpoint(domain, info, context),
		  timer_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
				 "timerfd_create"))
	{
		for (std::size_t i = 0; i < slots_.size(); i++)
			slots_[i] = {&storage_[i * longest_message], longest_message};
	}

	~ReliableEndpoint() override { unwatch(timer_.get()); }

private:
	void on_enable() override
	{
		port.report_failures();
		watch(timer_.get(), EPOLLIN);
	}

	std::uint32_t wanted_events() const override
	{
		// So that every read of its queues meets the error.
		if (spoilt_)
			return EPOLLIN | EPOLLOUT;
		return (receive_side.full() ? 0 : std::uint32_t(EPOLLIN)) |
		       (transport_.backlogged() ? std::uint32_t(EPOLLOUT) : 0);
	}

	// Work that runs out of memory stops halfway. To go on from there could apply an operation
	// twice, or write to a buffer that the program has got back.
	template <typename Work> auto wholly(const Work &work)
	{
		if (spoilt_)
			throw std::bad_alloc();
		try {
			return work();
		} catch (const std::bad_alloc &) {
			spoilt_ = true;
			update_events();
			throw;
		}
	}

	bool cancel(void *context) override
	{
		return wholly([&] { return matcher_.cancel(context); });
	}

	ssize_t start(const Transfer &transfer, const Address &to) override
	{
		return wholly([&] { return transmit(transfer, to); });
	}

	ssize_t start(const Receive &receive, const Address *from) override
	{
		return wholly([&] { return post_receive(receive, from); });
	}

	void on_ready(int fd, std::uint32_t events) override
	{
		wholly([&] { fd == timer_.get() ? on_tick() : on_socket(events); });
	}

	void linger() override;

	ssize_t transmit(const Transfer &transfer, const Address &to);
	ssize_t post_receive(const Receive &receive, const Address *from);
	void on_socket(std::uint32_t events);
	int try_start(const Transfer &transfer, Peer &peer);
	std::array<pollfd, 2> watched() const;
	void progress();
	void read_messages();
	void dispatch(const Address &from, Bytes message);
	void on_request(Peer &peer, const wire::Header &header, Bytes payload);
	int probe(Peer &peer, std::uint8_t flags);
	void forget_requests(Peer &peer, int error);
	void read_outcomes();
	void give_up(Peer &peer);
	void settle(bool writable = false);
	void on_tick();
	void set_ticking(bool ticking);

	Transport transport_{port};
	Initiator initiator_{*this, transport_};
	Puller puller_{transport_};
	Matcher matcher_{*this, transport_, puller_};
	Target target_{*this, transport_, puller_};

	const std::unique_ptr<std::byte[]> storage_{new std::byte[Port::batch * longest_message]};
	std::array<Buffer, Port::batch> slots_;
	Descriptor timer_;
	bool ticking_ = false, spoilt_ = false;
	// The socket may hold reports of what give_up() took back. Until those are read, SRD
	// cancels every further request.
	bool cancelled_ = false;
};

int ReliableEndpoint::try_start(const Transfer &transfer, Peer &peer)
{
	while (std::exchange(cancelled_, false))
		progress();
	return peer.untold != 0 ? std::exchange(peer.untold, 0) : initiator_.start(transfer, peer);
}

ssize_t ReliableEndpoint::transmit(const Transfer &transfer, const Address &to)
{
	auto *const found = transport_.find_or_add(to);

	if (found == nullptr)
		return -FI_ENOSPC;

	const auto peer = found->shared_from_this();

	if (Initiator::lacks_credit(transfer, *peer))
		progress();

	int error = try_start(transfer, *peer);

	// Unread reports hold room in the socket, and the program may do nothing but try again.
	if (error == EAGAIN) {
		progress();
		error = try_start(transfer, *peer);
	}
	settle();
	if (error == EAGAIN || (error != 0 && transfer.injected))
		return -error;
	if (error != 0)
		complete({{transfer.context, transfer.kind}, error}, transfer.flags);
	return 0;
}

ssize_t ReliableEndpoint::post_receive(const Receive &receive, const Address *from)
{
	// A program that only peeks always finds a completion, and might never wait for one.
	if ((receive.flags & FI_PEEK) != 0)
		progress();

	auto *const peer = from != nullptr ? transport_.find_or_add(*from) : nullptr;

	if (from != nullptr && peer == nullptr)
		return -FI_ENOSPC;

	const int error = matcher_.post(receive, peer);

	settle();
	return -error;
}

std::array<pollfd, 2> ReliableEndpoint::watched() const
{
	static_assert(POLLIN == EPOLLIN && POLLOUT == EPOLLOUT && POLLERR == EPOLLERR);
	return {{{port.fd(), static_cast<short>(wanted_events())}, {timer_.get(), POLLIN}}};
}

void ReliableEndpoint::progress()
{
	auto entries = watched();

	if (poll(entries.data(), entries.size(), 0) <= 0)
		return;
	for (const auto &entry : entries)
		if (entry.revents != 0)
			on_ready(entry.fd, entry.revents);
}

void ReliableEndpoint::on_socket(std::uint32_t events)
{
	// Messages first: a peer that has gone may have answered before it went.
	if ((events & EPOLLIN) != 0)
		read_messages();
	if ((events & EPOLLERR) != 0)
		read_outcomes();
	settle((events & EPOLLOUT) != 0);
}

void ReliableEndpoint::read_messages()
{
	std::array<Arrival, Port::batch> arrivals;
	auto count = arrivals.size();

	for (int round = 0;
	     round < batches_at_once && count == arrivals.size() && !receive_side.full(); round++) {
		count = port.receive(slots_, arrivals);
		for (std::size_t i = 0; i < count; i++) {
			const auto &[from, size] = arrivals[i];

			// One that did not fit is as bad as an empty one.
			dispatch(from, {&storage_[i * longest_message],
					size <= longest_message ? size : 0});
		}
	}
}

void ReliableEndpoint::dispatch(const Address &from, Bytes message)
{
	const auto payload = message.subspan(std::min(message.size(), sizeof(wire::Header)));
	wire::Header header{.magic = 0};

	if (message.size() >= sizeof(header))
		std::memcpy(&header, message.data(), sizeof(header));
	if (header.magic != wire::magic || header.session == 0 ||
	    !payload_fits(header, payload.size())) {
		FI_WARN_SPARSE(&provider, FI_LOG_EP_DATA, "dropped a malformed message from %s\n",
			       from.host_and_port().c_str());
		return;
	}

	auto *const peer = transport_.find_or_add(from);

	if (peer == nullptr) {
		const auto refusal = wire::answer(header, Type::refusal);
		const Buffer bytes(&refusal, sizeof(refusal));

		FI_WARN_SPARSE(&provider, FI_LOG_EP_DATA, "there are too many peers\n");
		if (wire::is_request(header.type))
			port.send(from, {&bytes});
		return;
	}
	(wire::is_answer(header.type) ? peer->as_target : peer->as_initiator).heard = true;
	if (wire::is_request(header.type)) {
		on_request(*peer, header, payload);
	} else if (header.type == Type::chunk) {
		puller_.on_chunk(*peer, header, payload);
	} else if (header.type == Type::withdrawal) {
		puller_.on_withdrawal(*peer, header);
	} else {
		initiator_.on_answer(*peer, header, payload);
		matcher_.tell(*peer);
	}
}

void ReliableEndpoint::on_request(Peer &peer, const wire::Header &header, Bytes payload)
{
	if (header.session != peer.their_session) {
		forget_requests(peer, FI_ECONNRESET);
		peer.their_session = header.session;
		if ((header.flags & wire::opens_session) == 0)
			transport_.reply(peer, wire::answer(header, Type::reset));
	}
	switch (header.type) {
	case Type::eager:
	case Type::offer:
		return matcher_.on_message(peer, header, payload);
	case Type::write:
	case Type::write_offer:
		return target_.on_write(peer, header, payload);
	case Type::read:
		return target_.on_read(peer, header);
	case Type::atomic:
		return target_.on_atomic(peer, header, payload);
	default:
		// Our probe shows the peer whether ours is still the session that it waits on.
		if ((header.flags & wire::wants_answer) != 0) {
			read_outcomes(); // see cancelled_
			probe(peer, 0);
		}
	}
}

int ReliableEndpoint::probe(Peer &peer, std::uint8_t flags)
{
	wire::Header header{.type = Type::probe, .flags = flags};

	return transport_.request(peer, header, Transport::Watch::failure);
}

// Messages that have arrived stay. Receiving one that was only offered may then fail.
void ReliableEndpoint::forget_requests(Peer &peer, int error)
{
	puller_.fail(peer, error);
	peer.streams.remove_if(
		[](const Stream &stream) { return stream.header.type == Type::read_chunk; });
	peer.their_session = 0;
	peer.credit_owed = 0;
}

void ReliableEndpoint::read_outcomes()
{
	std::vector<std::shared_ptr<Peer>> to_tell;
	Outcome outcome;

	while (port.next_outcome(outcome)) {
		if (outcome.error == 0) {
			for (const auto cookie : std::span(outcome.cookies).first(outcome.count))
				initiator_.on_receipt(Cookie::unpack(cookie).id);
			continue;
		}

		const auto cookie = Cookie::unpack(outcome.cookies[0]);
		auto *const peer = transport_.find(outcome.to);

		if (peer == nullptr)
			continue;
		if (cookie.id >= peer->first_id)
			transport_.mark_broken(*peer, outcome.error);
		if (cookie.unwatched && peer->untold == 0) {
			peer->untold = peer->broken != 0 ? peer->broken : peer->last_error;
			to_tell.push_back(peer->shared_from_this());
		}
	}
	for (const auto &peer : to_tell)
		matcher_.tell(*peer);
}

// Everything in flight fails. The next operation finds out anew whether the peer is there.
void ReliableEndpoint::give_up(Peer &peer)
{
	const int error = peer.last_error = std::exchange(peer.broken, 0);

	FI_WARN(&provider, FI_LOG_EP_DATA, "lost %s: %s\n", peer.address.host_and_port().c_str(),
		fi_strerror(error));
	transport_.start_afresh(peer);
	cancelled_ = true;
	initiator_.fail(peer, error);
	forget_requests(peer, error);
	matcher_.tell(peer);
}

// How every call ends.
void ReliableEndpoint::settle(bool writable)
{
	transport_.flush(writable);
	while (const auto peer = transport_.next_broken()) {
		give_up(*peer);
		transport_.flush(false);
	}
	update_events();
	set_ticking(true);
}

void ReliableEndpoint::set_ticking(bool ticking)
{
	const timespec period{ticking ? tick.count() : 0, 0};
	const itimerspec setting{period, period};

	if (std::exchange(ticking_, ticking) != ticking)
		checked(timerfd_settime(timer_.get(), 0, &setting, nullptr), "timerfd_settime");
}

// SRD notices a dead peer only while it has something to deliver, so a silent one gets a probe.
void ReliableEndpoint::on_tick()
{
	std::uint64_t expiries = 0;
	bool needed = false;

	if (read(timer_.get(), &expiries, sizeof(expiries)) < 0)
		return;
	if (std::exchange(cancelled_, false))
		read_outcomes();
	for (const auto &[address, peer] : transport_.peers()) {
		const bool overdue = peer->as_target.overdue() || peer->as_initiator.overdue();

		needed |= !peer->idle();
		peer->as_target.heard = peer->as_initiator.heard = false;
		if (!overdue)
			continue;
		if (const int error = probe(*peer, wire::wants_answer);
		    error != 0 && error != EAGAIN)
			transport_.mark_broken(*peer, error);
	}
	transport_.allow_eviction();
	settle();
	set_ticking(needed);
}

// The socket delivers what it has accepted even after it is closed, but not what is still here.
void ReliableEndpoint::linger()
{
	using Clock = std::chrono::steady_clock;
	const auto end = Clock::now() + longest_linger;

	while (!spoilt_ && (initiator_.holds_copies() || transport_.owes_replies()) &&
	       Clock::now() < end) {
		auto entries = watched();

		domain->mutex.unlock();
		poll(entries.data(), entries.size(), linger_step.count());
		domain->mutex.lock();
		progress();
	}
}

} // namespace

Endpoint *new_reliable_endpoint(Domain &domain, const fi_info &info, void *context)
{
	return new ReliableEndpoint(domain, info, context);
}

} // namespace srd::fi
