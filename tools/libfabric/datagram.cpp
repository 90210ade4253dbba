// SPDX-License-Identifier: GPL-2.0
// FI_EP_DGRAM: each message is one unordered SRD message, with no header. The socket is its queue.
#include "endpoint.hpp"

#include <sys/epoll.h>

namespace srd::fi {
namespace {

class DatagramEndpoint final : public Endpoint {
public:
	using Endpoint::Endpoint;

private:
	ssize_t start(const Transfer &transfer, const Address &to) override
	{
		if (transfer.kind != (FI_MSG | FI_SEND))
			return -FI_EOPNOTSUPP;
		if (transfer.flags & (FI_REMOTE_CQ_DATA | FI_DELIVERY_COMPLETE | FI_MATCH_COMPLETE))
			return -FI_EBADFLAGS;
		if (transfer.payload.size() > limits::datagram)
			return -FI_EMSGSIZE;

		// The error may be that of an earlier message to the same place.
		const int error = port.send(to, {&transfer.payload});

		if (error == EAGAIN || (error != 0 && transfer.injected))
			return -error;
		complete({{transfer.context, transfer.kind}, error}, transfer.flags,
			 transfer.injected);
		return 0;
	}

	ssize_t start(const Receive &receive, const Address *) override
	{
		if (receive.kind != FI_MSG)
			return -FI_EOPNOTSUPP;
		if ((receive.flags & FI_MULTI_RECV) != 0)
			return -FI_EBADFLAGS;
		if (posted_.size() >= limits::operations)
			return -FI_EAGAIN;
		posted_.push_back(receive);
		update_events();
		return 0;
	}

	bool cancel(void *context) override
	{
		const auto found = std::ranges::find(posted_, context, &Receive::context);

		if (found == posted_.end())
			return false;
		complete({{context, FI_MSG | FI_RECV}, FI_ECANCELED}, found->flags);
		posted_.erase(found);
		update_events();
		return true;
	}

	std::uint32_t wanted_events() const override
	{
		return posted_.empty() ? 0 : std::uint32_t(EPOLLIN);
	}

	void on_ready(int, std::uint32_t) override
	{
		Arrival arrival;

		while (!posted_.empty() &&
		       port.receive({&posted_.front().buffer, 1}, {&arrival, 1})) {
			const auto &receive = posted_.front();
			const auto size = std::min(arrival.size, receive.buffer.size());

			complete({{receive.context, FI_MSG | FI_RECV, size, receive.buffer.start()},
				  size < arrival.size ? FI_ETRUNC : 0,
				  arrival.size - size,
				  source_of(arrival.from)},
				 receive.flags);
			posted_.pop_front();
		}
		update_events();
	}

	std::deque<Receive> posted_;
};

} // namespace

Endpoint *new_datagram_endpoint(Domain &domain, const fi_info &info, void *context)
{
	return new DatagramEndpoint(domain, info, context);
}

} // namespace srd::fi
