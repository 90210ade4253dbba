// SPDX-License-Identifier: GPL-2.0
// Serves peers' reads, writes and atomic operations on registered memory.
#pragma once

#include "endpoint.hpp"
#include "puller.hpp"

namespace srd::fi {

class Target {
public:
	Target(Endpoint &endpoint, Transport &transport, Puller &puller)
		: endpoint_(endpoint), transport_(transport), puller_(puller)
	{
	}

	void on_write(Peer &peer, const wire::Header &header, Bytes payload);
	void on_read(Peer &peer, const wire::Header &header);
	void on_atomic(Peer &peer, const wire::Header &header, Bytes payload);

private:
	// Null, after telling the peer so, unless its key, range and rights are all good.
	std::shared_ptr<Memory> admit(Peer &peer, const wire::Header &header, std::uint64_t service,
				      std::uint64_t rights);
	void note_written(const Peer &peer, const wire::Header &header, std::uint64_t service,
			  const Memory &memory);
	void conclude(Peer &peer, const wire::Header &header, int error, Bytes result = {});

	Endpoint &endpoint_;
	Transport &transport_;
	Puller &puller_;
};

} // namespace srd::fi
