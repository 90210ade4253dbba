// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "proc.hpp"
#include "result.hpp"

namespace srd::bench {

// Counts instructions from its construction on. On virtual time each lasts a nanosecond.
class Meter {
public:
	Time start() const { return start_; }
	// The instructions since the start, without the time that the CPU was idle.
	double busy() const;
	// Gives the result its figures for each message. In "instructions", a wait counts too.
	void stop(Time end, std::size_t messages, Result &result) const;

private:
	Duration idle_ = idle_time();
	Time start_ = Clock::now();
};

} // namespace srd::bench
