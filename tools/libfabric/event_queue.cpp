// SPDX-License-Identifier: GPL-2.0
// Every control operation here finishes at once, so the only events are the program's own.
#include "fabric.hpp"
#include "limits.hpp"

#include <condition_variable>
#include <cstring>
#include <list>
#include <mutex>
#include <string>

namespace srd::fi {
namespace {

struct EventQueue : Object<fid_eq> {
	struct Event {
		std::uint32_t type;
		std::string bytes;
	};

	using Object::Object;

	Use<Fabric> fabric;
	std::size_t capacity = 0;
	std::mutex mutex;
	std::condition_variable written;
	std::list<Event> events;
};

ssize_t wait_for_event(fid_eq *handle, std::uint32_t *type, void *place, std::size_t room,
		       int timeout, std::uint64_t flags)
{
	auto &queue = as<EventQueue>(handle);
	const auto ready = [&] { return !queue.events.empty(); };
	std::unique_lock lock(queue.mutex);

	if (timeout < 0)
		queue.written.wait(lock, ready);
	else if (!queue.written.wait_for(lock, std::chrono::milliseconds(timeout), ready))
		return -FI_EAGAIN;

	const auto &event = queue.events.front();
	const auto size = event.bytes.size();

	if (room < size)
		return -FI_ETOOSMALL;
	*type = event.type;
	event.bytes.copy(static_cast<char *>(place), size);
	if ((flags & FI_PEEK) == 0)
		queue.events.pop_front();
	return static_cast<ssize_t>(size);
}

ssize_t write_event(fid_eq *handle, std::uint32_t type, const void *bytes, std::size_t size,
		    std::uint64_t)
{
	return guarded([&]() -> ssize_t {
		auto &queue = as<EventQueue>(handle);
		const std::lock_guard lock(queue.mutex);

		if (queue.events.size() >= queue.capacity)
			return -FI_EAGAIN;
		queue.events.push_back({type, {static_cast<const char *>(bytes), size}});
		queue.written.notify_all();
		return static_cast<ssize_t>(size);
	});
}

fi_ops event_handle_calls = handle_calls(close_unused<EventQueue>);

fi_ops_eq event_calls = {
	.size = sizeof(fi_ops_eq),
	.read = [](auto queue, auto type, auto place, auto room,
		   auto flags) { return wait_for_event(queue, type, place, room, 0, flags); },
	.readerr = [](auto...) -> ssize_t { return -FI_EAGAIN; },
	.write = write_event,
	.sread = wait_for_event,
	.strerror = [](auto, int error, auto, auto text,
		       auto size) { return describe_error(error, text, size); },
};

} // namespace

int open_event_queue(fid_fabric *fabric, fi_eq_attr *attributes, fid_eq **handle, void *context)
{
	if (attributes->wait_obj != FI_WAIT_NONE && attributes->wait_obj != FI_WAIT_UNSPEC)
		return -FI_ENOSYS;
	return guarded([&] {
		auto *const queue = new EventQueue(FI_CLASS_EQ, event_handle_calls, context);

		queue->ops = &event_calls;
		queue->fabric = Use(as<Fabric>(fabric));
		queue->capacity = std::max(attributes->size, limits::events);
		*handle = queue;
		return 0;
	});
}

} // namespace srd::fi
