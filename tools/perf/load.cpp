// SPDX-License-Identifier: GPL-2.0
#include "load.hpp"

#include "messages.hpp"

namespace srd::perf {

Load::Load(const Plan &plan, Control &control, Type type)
	: plan_(plan), control_(control), connection_(Connection::to(plan.service, plan.timeout)),
	  header_{type, plan.service.protocol.mode(),
		  static_cast<std::uint32_t>(plan.service.message_size), control.session(), 0}
{
	const Messages pattern(1, header_.length);

	message_.assign(pattern[0].begin(), pattern[0].end());
}

void Load::start(Step step)
{
	task_ = std::packaged_task<void()>([this, step = std::move(step)] { run(step); });
	ended_ = task_.get_future();
	control_.restart_clock();
	worker_.emplace(std::ref(task_));
}

void Load::check() const
{
	if (worker_->finished())
		ended_.get();
}

void Load::stop()
{
	stopping_ = true;
	ended_.get();
}

// However short the run, it has a message to show.
void Load::run(const Step &step)
{
	const auto start = Clock::now();

	do {
		header_.sequence++;
		header_.write(message_);

		const auto now = Clock::now();

		connection_.send(message_);
		sent_++;
		step(header_, message_, now);
	} while (wait_for_turn(start));
}

// Returns false when the run is over.
bool Load::wait_for_turn(Time start) const
{
	using Seconds = std::chrono::duration<double>;

	const double bits = 8.0 * static_cast<double>(sent_) * header_.length;
	const Seconds due(plan_.rate ? bits / static_cast<double>(*plan_.rate) : 0);

	while (!stopping_ && !Worker::stopping()) {
		const auto elapsed = Clock::now() - start;

		if (elapsed >= plan_.duration)
			break;
		if (elapsed >= due)
			return true;
		std::this_thread::sleep_for(std::min<Seconds>(due - elapsed, 50ms));
	}
	return false;
}

} // namespace srd::perf
