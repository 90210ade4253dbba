// SPDX-License-Identifier: GPL-2.0
// Generic netlink, with no knowledge of SRD's commands.
#pragma once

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

struct nl_msg;
struct nl_sock;
struct nlattr;

namespace srd {

class Request {
public:
	Request(std::uint8_t command, std::uint8_t version);

	void put_bytes(int type, std::span<const std::byte> bytes);
	void put_string(int type, const std::string &text);
	void put_nest(int type, const std::function<void()> &fill);

	template <std::unsigned_integral Number> void put(int type, Number number)
	{
		put_bytes(type, std::as_bytes(std::span(&number, 1)));
	}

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

	explicit Netlink(const char *family);

	void call(const Request &request, const Reader &read = {});
	void dump(const Request &request, const Reader &read);
	// For a request whose one reply comes later.
	void await(const Request &request, std::chrono::milliseconds patience, const Reader &read);

private:
	enum class Ending { outcome, reply };

	std::uint32_t send(const Request &request, std::uint16_t flags);
	bool receive(std::uint32_t sequence, const Reader &read, Ending ending);

	std::unique_ptr<nl_sock, void (*)(nl_sock *)> socket_;
	std::uint16_t family_ = 0;
};

} // namespace srd
