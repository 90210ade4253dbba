// SPDX-License-Identifier: GPL-2.0
#include <algorithm>
#include <csignal>
#include <ctime>

#include "commands.hpp"
#include "errors.hpp"
#include "kernel.hpp"
#include "units.hpp"

namespace srd {
namespace {

using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t interrupted = 0;

// So that the run ends with its summary.
void catch_interruptions()
{
	struct sigaction action = {};

	action.sa_handler = [](int) { interrupted = 1; };
	sigaction(SIGINT, &action, nullptr);
	sigaction(SIGTERM, &action, nullptr);
}

// Unlike std::this_thread::sleep_until(), this returns when a signal comes.
void sleep_until(Clock::time_point time)
{
	const auto left = std::chrono::nanoseconds(time - Clock::now()).count();
	const timespec pause{left / std::nano::den, left % std::nano::den};

	if (left > 0 && interrupted == 0)
		nanosleep(&pause, nullptr);
}

// These tell of the network, where the next probe may fare better. Others fault the request.
bool is_lost_probe(const KernelError &error)
{
	return error.number == ETIMEDOUT || error.number == ECONNREFUSED ||
	       error.number == EHOSTUNREACH;
}

std::string format_time(std::uint64_t nanoseconds)
{
	return format_rounded(nanoseconds, SRD_UNIT_NANOSECONDS);
}

// Prints each probe's outcome as it comes, and the summary at the end.
class Report {
public:
	Report(std::string host, const Output &output) : host_(std::move(host)), output_(output) {}

	std::uint64_t sent() const { return sent_; }
	std::uint64_t received() const { return received_; }

	void add_answer(const Answer &answer)
	{
		received_++;
		least_ = std::min(least_, answer.rtt);
		most_ = std::max(most_, answer.rtt);
		total_ += answer.rtt;
		add("path " + std::to_string(answer.path) + " port " + std::to_string(answer.port) +
			    " rtt " + format_time(answer.rtt),
		    {number_field("path", "", answer.path), number_field("port", "", answer.port),
		     number_field("rtt_ns", "", answer.rtt)});
	}

	void add_loss(const std::string &why) { add(why, {{"error", why}}); }

	void summarize() const
	{
		const std::uint64_t loss =
			sent() == 0 ? 0 : (sent() - received()) * 1'000'000 / sent();
		Record summary{{"remote", host_},
			       {"sent", sent()},
			       {"received", received()},
			       {"loss_ppm", loss}};

		output_.line(std::to_string(sent()) + " sent, " + std::to_string(received()) +
			     " received, " + format_percent(loss) + " lost");
		if (received_ != 0) {
			const std::uint64_t mean = total_ / received_;

			output_.line("rtt min " + format_time(least_) + ", mean " +
				     format_time(mean) + ", max " + format_time(most_));
			summary.insert(summary.end(), {{"min_rtt_ns", least_},
						       {"mean_rtt_ns", mean},
						       {"max_rtt_ns", most_}});
		}
		output_.object(summary, "probes", probes_);
	}

private:
	void add(const std::string &text, Record record)
	{
		const std::uint64_t sequence = ++sent_;

		output_.line(host_ + " probe " + std::to_string(sequence) + ": " + text);
		record.insert(record.begin(), {"sequence", sequence});
		// As text, a run without end must not grow without end.
		if (output_.is_json())
			probes_.push_back(std::move(record));
	}

	std::string host_;
	const Output &output_;
	std::vector<Record> probes_;
	std::uint64_t sent_ = 0, received_ = 0;
	std::uint64_t least_ = UINT64_MAX, most_ = 0, total_ = 0;
};

} // namespace

void run(const Ping &command, const Output &output)
{
	const Probe probe{Address::parse(command.address), command.path, command.size,
			  static_cast<std::uint32_t>(command.timeout.count())};
	Kernel kernel;
	Report report(probe.remote.host(), output);
	auto next = Clock::now();

	catch_interruptions();
	while (command.count == 0 || report.sent() < command.count) {
		sleep_until(next);
		if (interrupted != 0)
			break;
		next = Clock::now() + command.interval;
		try {
			report.add_answer(kernel.ping(probe));
		} catch (const KernelError &error) {
			// A signal cut the wait short, which says nothing about the probe.
			if (interrupted != 0 || error.number == EINTR)
				continue;
			if (!is_lost_probe(error))
				throw;
			report.add_loss(error.number == ETIMEDOUT ? "no answer" : error.what());
		}
	}
	report.summarize();
	if (report.received() == 0)
		throw std::runtime_error(probe.remote.host() + " did not answer");
}

} // namespace srd
