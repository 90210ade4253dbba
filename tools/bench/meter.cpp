// SPDX-License-Identifier: GPL-2.0
#include "meter.hpp"

#include "ledger.hpp"

namespace srd::bench {

double Meter::busy() const
{
	const auto elapsed = Clock::now() - start_;

	return static_cast<double>((elapsed - (idle_time() - idle_)) / 1ns);
}

void Meter::stop(Time end, std::size_t messages, Result &result) const
{
	if (end == Ledger::never)
		throw std::runtime_error("not every message arrived");

	const auto elapsed = static_cast<double>((end - start_) / 1ns);
	const auto idle = static_cast<double>((idle_time() - idle_) / 1ns);
	const auto count = static_cast<double>(messages);

	result.figures["instructions"] = elapsed / count;
	result.figures["busy_instructions"] = (elapsed - idle) / count;
	result.figures["idle_percent"] = 100 * idle / elapsed;
	result.measured = {start_, end, messages};
}

} // namespace srd::bench
