// SPDX-License-Identifier: GPL-2.0
// Generic netlink, with no knowledge of SRD's commands.
#pragma once

#include <poll.h>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "errors.hpp"

struct nl_msg;
struct nl_sock;
struct nlattr;
struct nlmsghdr;

namespace srd {

// Its memory is wiped at the end, since it may hold a key.
class Request {
public:
	static constexpr std::size_t usual_capacity = 256;

	Request(std::uint8_t command, std::uint8_t version, std::size_t capacity = usual_capacity);

	void put_bytes(int type, std::span<const std::byte> bytes);
	void put_string(int type, const std::string &text);
	void put_nest(int type, const std::function<void()> &fill);

	template <std::unsigned_integral Number> void put(int type, Number number)
	{
		put_bytes(type, std::as_bytes(std::span(&number, 1)));
	}

	void put_flag(int type) { put_bytes(type, {}); }

	// The offset at which the next attribute will lie.
	std::size_t size() const;
	nl_msg *get() const { return message_.get(); }

private:
	std::unique_ptr<nl_msg, void (*)(nl_msg *)> message_;
};

// A view of one reply's attributes. An absent attribute reads as empty, or as 0.
class Attributes {
public:
	Attributes(const nlattr *first, int size) : first_(first), size_(size) {}

	bool has(int type) const;
	std::span<const std::byte> bytes(int type) const;
	std::string string(int type) const;
	std::vector<std::string> strings(int type) const;
	std::vector<std::uint64_t> numbers(int type) const;

	template <std::unsigned_integral Number> Number get(int type) const
	{
		const auto payload = bytes(type);
		Number number = 0;

		if (payload.size() == sizeof(number))
			std::memcpy(&number, payload.data(), sizeof(number));
		else if (!payload.empty())
			throw std::runtime_error(
				"the module's reply has a number of the wrong size");
		return number;
	}

private:
	const nlattr *first_;
	int size_;
};

// A connection to one family, in the network namespace that the caller is in.
// A refusal throws KernelError, which has the extended ack for its text.
class Netlink {
public:
	using Reader = std::function<void(const Attributes &)>;
	using IndexedReader = std::function<void(std::size_t, const Attributes &)>;

	// Throws ModuleMissing.
	explicit Netlink(const char *family);

	void call(const Request &request, const Reader &read = {});
	// Returns false if the table changed meanwhile, so that rows may be missing or repeated.
	bool dump(const Request &request, const Reader &read);
	// For requests whose one reply comes later. Some may go without.
	void await(std::span<const Request> requests, std::chrono::milliseconds patience,
		   const IndexedReader &read);

	void subscribe(const char *group);
	// Waits for the group's messages, and reads those that have come. Returns false if some
	// were lost for want of room. Throws ModuleMissing if the family has gone.
	bool listen(const Reader &read);

	// From now on, a wait throws KernelError(EINTR) if poll() has these events or an error for
	// the descriptor.
	void stop_on(int descriptor, short events) { stops_.push_back({descriptor, events, 0}); }

private:
	using Handler = std::function<void(const nlmsghdr *)>;

	std::uint32_t send(const Request &request, std::uint16_t flags);
	bool exchange(const Request &request, std::uint16_t flags, const Reader &read);
	bool receive(const Handler &handle);
	bool wait(int milliseconds);
	void reserve(int option, int forcing_option, std::size_t bytes);
	int descriptor() const;

	std::unique_ptr<nl_sock, void (*)(nl_sock *)> socket_;
	std::string name_;
	std::uint16_t family_ = 0;
	std::vector<std::byte> buffer_;
	std::vector<pollfd> stops_;
};

} // namespace srd
