// SPDX-License-Identifier: GPL-2.0
#include "lab.hpp"
#include "switch.hpp"
#include "traffic.hpp"
#include "workload.hpp"

#include <cmath>

namespace srd::bench {
namespace {

constexpr Duration sample_interval = 50ms;
// A share is judged over this many intervals, and is back at this fraction of what it was.
constexpr std::size_t window = 4;
constexpr double recovered = 0.9;

// Each spine's traffic over time.
class SpineLog {
public:
	explicit SpineLog(Time origin) : origin_(origin) {}

	double seconds(std::size_t sample) const { return samples_.at(sample).seconds; }
	std::size_t latest() const { return samples_.size() - 1; }

	// Takes a sample now, and more until that long has passed. Returns the first one's index.
	std::size_t record(Duration length)
	{
		const auto first = samples_.size();
		const auto start = Clock::now();

		for (auto due = start; due < start + length; due += sample_interval) {
			take_sample();
			std::this_thread::sleep_until(due + sample_interval);
		}
		return first;
	}

	double share(std::size_t spine, std::size_t from, std::size_t to) const
	{
		double all = 0;

		for (std::size_t i = 0; i < spine_count(); i++)
			all += packets(i, from, to);
		return all > 0 ? packets(spine, from, to) / all : 0;
	}

	void describe(Result &result) const
	{
		for (std::size_t to = 1; to <= latest(); to++) {
			const double length = seconds(to) - seconds(to - 1);

			result.series["seconds"].push_back(seconds(to));
			for (std::size_t i = 0; i < spine_count(); i++)
				result.series["s" + std::to_string(i)].push_back(
					std::round(packets(i, to - 1, to) / length));
		}
	}

private:
	struct Sample {
		double seconds;
		std::vector<double> packets;
	};

	std::size_t spine_count() const { return samples_.at(0).packets.size(); }

	void take_sample()
	{
		samples_.push_back(
			{milliseconds(Clock::now() - origin_) / 1000, spines_.arrivals()});
	}

	double packets(std::size_t spine, std::size_t from, std::size_t to) const
	{
		return samples_.at(to).packets.at(spine) - samples_.at(from).packets.at(spine);
	}

	Time origin_;
	Spines spines_;
	std::vector<Sample> samples_;
};

} // namespace

// One flow runs throughout. The time to recover ends with the first window that shows the share.
Result measure_repair(const Options &options)
{
	if (options.spine >= nodes("s").size())
		throw std::invalid_argument("there is no spine " + std::to_string(options.spine));

	Traffic traffic({options.transport(), {"a0"}, {"b0"}, options.size, Traffic::endless});
	const auto start = traffic.start();
	const auto origin = start + 300ms;
	SpineLog log(origin);
	Result result;

	std::this_thread::sleep_until(origin);
	log.record(1s);
	run_command(options.fault);

	// Long enough for the probes of a failed path to back off as far as they go.
	const auto failed = log.record(2s);

	run_command(options.repair);

	const auto repaired = log.record(2500ms);
	const double before = log.share(options.spine, 0, failed - 1);
	double recovery = HUGE_VAL;

	result.delivery = traffic.stop();
	result.measured = {start, Clock::now(), result.delivery.sent};
	for (auto end = repaired + window; end <= log.latest() && std::isinf(recovery); end++)
		if (before > 0 && log.share(options.spine, end - window, end) >= recovered * before)
			recovery = log.seconds(end) - log.seconds(repaired);
	log.describe(result);
	result.figures = {
		{"spine", static_cast<double>(options.spine)},
		{"fault_s", log.seconds(failed)},
		{"repair_s", log.seconds(repaired)},
		{"share_before_percent", 100 * before},
		{"share_dead_percent", 100 * log.share(options.spine, failed, repaired - 1)},
		{"share_after_percent",
		 100 * log.share(options.spine, log.latest() - 2 * window, log.latest())},
		{"recovery_s", recovery}};
	return result;
}

} // namespace srd::bench
