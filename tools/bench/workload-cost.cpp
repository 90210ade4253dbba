// SPDX-License-Identifier: GPL-2.0
#include "echo.hpp"
#include "flow.hpp"
#include "lab.hpp"
#include "workload.hpp"

#include <sched.h>

#include <future>

namespace srd::bench {
namespace {

// On virtual time a nanosecond is an instruction. A wait counts against the protocol too, and the
// idle share shows how much of the figure that is.
class Meter {
public:
	Figures per_message(Time end, std::size_t count) const
	{
		const auto elapsed = std::chrono::duration<double, std::nano>(end - start_);

		if (end == Ledger::never)
			throw std::runtime_error("not every message arrived");
		return {{"instructions", elapsed.count() / static_cast<double>(count)},
			{"idle_percent", 100 * ((idle_time() - idle_) / elapsed)}};
	}

private:
	Duration idle_ = idle_time();
	Time start_ = Clock::now();
};

Service service_at_b0(const Options &options, std::uint16_t port)
{
	return {options.transport(), host_address("b0", port), options.size};
}

Connection connect_from_a0(const Service &service)
{
	const Visit visit("a0");

	return Connection::to(service);
}

// Otherwise TCP's reader preempts its writer at every 64 KiB, which costs TCP an eighth more.
void schedule_as_batch()
{
	const sched_param parameters{};

	checked(sched_setscheduler(0, SCHED_BATCH, &parameters), "sched_setscheduler");
}

// The far end's turn comes between each request and its reply.
template <typename Turn>
Result ping_pong(const Options &options, Connection &connection, Turn far_turn)
{
	const Messages messages(options.warm_up + options.count, options.size);
	Ledger ledger(messages);
	Inbox inbox(ledger, messages.count());
	Result result;
	const auto exchange_until = [&](std::size_t count) {
		while (inbox.held() < count) {
			connection.send(messages[inbox.held()]);
			far_turn();
			if (!inbox.receive(connection))
				throw std::runtime_error("the server closed the connection");
		}
	};

	exchange_until(options.warm_up);

	const Meter meter;

	exchange_until(messages.count());
	result.figures = meter.per_message(Clock::now(), options.count);
	inbox.check();
	result.delivery = ledger.delivery(messages.count());
	return result;
}

Result ping_pong_in_one_thread(const Options &options)
{
	const auto service = service_at_b0(options, echo_port);
	std::promise<Connection &> accepted;
	const auto server = make_at<Server>(
		"b0", service, [&](Connection &connection) { accepted.set_value(connection); });
	auto near = connect_from_a0(service);
	auto &far = accepted.get_future().get();
	std::vector<std::byte> buffer(options.size);

	return ping_pong(options, near, [&] { echo_one(far, buffer); });
}

Result ping_pong_in_two_threads(const Options &options)
{
	const auto service = service_at_b0(options, echo_port + 1);
	const auto server = make_at<EchoServer>("b0", service);
	auto connection = connect_from_a0(service);

	return ping_pong(options, connection, [] {});
}

} // namespace

// Sleeping and waking add the same to every protocol, which hides their differences. So the
// main figure is of one thread that plays both ends.
Result measure_round_trip(const Options &options)
{
	auto result = ping_pong_in_one_thread(options);
	const auto switching = ping_pong_in_two_threads(options);

	result.figures["two_thread_instructions"] = switching.figures.at("instructions");
	result.delivery += switching.delivery;
	return result;
}

Result measure_bulk(const Options &options)
{
	schedule_as_batch();

	const auto service = service_at_b0(options, flow_port);
	const Messages messages(options.warm_up + options.count, options.size);
	Ledger ledger(messages);
	auto sink = make_at<Sink>("b0", service, ledger, options.count);
	auto connection = connect_from_a0(service);
	Result result;
	// Returns when the last of them arrived. Both ends start and finish with empty buffers.
	const auto transfer = [&](std::size_t first, std::size_t end) {
		Time last = Clock::now();

		for (auto number = first; number < end; number++)
			connection.send(messages[number]);
		ledger.wait_for(end, flow_patience);
		for (auto number = first; number < end; number++)
			last = std::max(last, ledger.arrival(number));
		return last;
	};

	// The sink takes a while to prepare its slots.
	std::this_thread::sleep_for(1s);
	transfer(0, options.warm_up);
	sink.check_every(options.count);

	const Meter meter;

	result.figures =
		meter.per_message(transfer(options.warm_up, messages.count()), options.count);
	result.cipher_driver = cipher_drivers_in_use();
	sink.check_every(1);
	std::this_thread::sleep_for(afterglow);
	result.delivery = ledger.delivery(messages.count());
	return result;
}

} // namespace srd::bench
