// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <srd/descriptor.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace srd::bench {

// All that differs between the transports under test.
class Protocol {
public:
	enum class Kind { srd, tcp, udp, mptcp, sctp, rds };

	// Takes one of names(). An empty congestion control is TCP's default.
	explicit Protocol(const std::string &name, std::string congestion = {});

	static std::vector<std::string> names();

	// Whether it has connections to accept, whose reads may return part of a message.
	bool is_stream() const;
	bool needs_bind() const { return kind_ == Kind::rds; }

	// A socket for the given IP family, set up to do its best with messages of this size.
	Descriptor open(int ip_family, std::size_t message_size) const;

private:
	Descriptor open_tcp(int ip_family) const;

	Kind kind_;
	std::string congestion_;
};

} // namespace srd::bench
