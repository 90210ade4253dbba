// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace srd::bench {

// A thread that makes blocking calls. The destructor interrupts the call and joins.
class Worker {
public:
	explicit Worker(std::function<void()> job);
	Worker(const Worker &) = delete;
	Worker &operator=(const Worker &) = delete;
	~Worker();

	bool finished() const { return finished_; }

	// How many jobs in this process ended with an error. Each was printed on stderr.
	static unsigned failures();

private:
	void run(const std::function<void()> &job);

	std::atomic<bool> stopping_ = false;
	std::atomic<bool> finished_ = false;
	std::thread thread_;
};

} // namespace srd::bench
