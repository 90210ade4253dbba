// SPDX-License-Identifier: GPL-2.0
#include "netlink.hpp"

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <poll.h>

#include <cstdlib>

#include "errors.hpp"
#include <srd/descriptor.hpp>

namespace srd {
namespace {

// Room to change every setting in one request.
constexpr std::size_t request_capacity = 16384;

int checked_libnl(int result)
{
	if (result < 0)
		throw std::runtime_error(std::string("netlink: ") + nl_geterror(result));
	return result;
}

template <typename Object> Object *allocated(Object *object)
{
	if (object == nullptr)
		throw std::bad_alloc();
	return object;
}

Attributes attributes_after(const nlmsghdr *header, int prefix)
{
	return {nlmsg_attrdata(header, prefix), nlmsg_attrlen(header, prefix)};
}

// An ack and the end of a dump both begin with an error number.
void check_outcome(const nlmsghdr *header)
{
	const int number = -*static_cast<const int *>(nlmsg_data(header));
	const int prefix = header->nlmsg_type == NLMSG_ERROR ? sizeof(nlmsgerr) : sizeof(int);
	std::string why;

	if (number == 0)
		return;
	if ((header->nlmsg_flags & NLM_F_ACK_TLVS) != 0)
		why = attributes_after(header, prefix).string(NLMSGERR_ATTR_MSG);
	if (why.empty() && number == EPERM)
		why = "not permitted: this needs CAP_NET_ADMIN in the network namespace";
	throw KernelError(number, why.empty() ? std::generic_category().message(number) : why);
}

std::string to_string(const nlattr *attribute)
{
	const auto *text = static_cast<const char *>(nla_data(attribute));

	return {text, strnlen(text, nla_len(attribute))};
}

} // namespace

Request::Request(std::uint8_t command, std::uint8_t version)
	: message_(allocated(nlmsg_alloc_size(request_capacity)), nlmsg_free)
{
	allocated(genlmsg_put(get(), NL_AUTO_PORT, NL_AUTO_SEQ, 0, 0, 0, command, version));
}

void Request::put_bytes(int type, std::span<const std::byte> bytes)
{
	checked_libnl(nla_put(get(), type, static_cast<int>(bytes.size()), bytes.data()));
}

void Request::put_string(int type, const std::string &text)
{
	checked_libnl(nla_put_string(get(), type, text.c_str()));
}

void Request::put_nest(int type, const std::function<void()> &fill)
{
	nlattr *nest = allocated(nla_nest_start(get(), type | NLA_F_NESTED));

	fill();
	checked_libnl(nla_nest_end(get(), nest));
}

bool Attributes::has(int type) const
{
	return nla_find(first_, size_, type) != nullptr;
}

std::span<const std::byte> Attributes::bytes(int type) const
{
	const nlattr *found = nla_find(first_, size_, type);

	if (found == nullptr)
		return {};
	return {static_cast<const std::byte *>(nla_data(found)),
		static_cast<std::size_t>(nla_len(found))};
}

std::string Attributes::string(int type) const
{
	const nlattr *found = nla_find(first_, size_, type);

	return found == nullptr ? "" : to_string(found);
}

std::vector<std::string> Attributes::strings(int type) const
{
	std::vector<std::string> found;
	int left = size_;

	for (const nlattr *next = first_; nla_ok(next, left) != 0; next = nla_next(next, &left))
		if (nla_type(next) == type)
			found.push_back(to_string(next));
	return found;
}

Netlink::Netlink(const char *family) : socket_(allocated(nl_socket_alloc()), nl_socket_free)
{
	const int on = 1;

	checked_libnl(genl_connect(socket_.get()));

	const int number = genl_ctrl_resolve(socket_.get(), family);

	if (number == -NLE_OBJ_NOTFOUND)
		throw std::runtime_error(std::string("the module is not loaded; try: modprobe ") +
					 family);
	family_ = checked_libnl(number);
	checked_libnl(nl_socket_set_nonblocking(socket_.get()));
	// Capped, an ack does not echo the request, so its text is at a fixed place.
	for (const int option : {NETLINK_EXT_ACK, NETLINK_CAP_ACK})
		checked(setsockopt(nl_socket_get_fd(socket_.get()), SOL_NETLINK, option, &on,
				   sizeof(on)),
			"netlink");
}

void Netlink::call(const Request &request, const Reader &read)
{
	receive(send(request, NLM_F_ACK), read, Ending::outcome);
}

void Netlink::dump(const Request &request, const Reader &read)
{
	receive(send(request, NLM_F_DUMP), read, Ending::outcome);
}

void Netlink::await(const Request &request, std::chrono::milliseconds patience, const Reader &read)
{
	using Clock = std::chrono::steady_clock;
	const auto sequence = send(request, 0);
	const auto deadline = Clock::now() + patience;
	pollfd socket{nl_socket_get_fd(socket_.get()), POLLIN, 0};

	while (!receive(sequence, read, Ending::reply)) {
		const auto left = std::chrono::ceil<decltype(patience)>(deadline - Clock::now());
		const int ready =
			left.count() > 0 ? poll(&socket, 1, static_cast<int>(left.count())) : 0;

		if (ready <= 0) {
			const int number = ready == 0 ? ETIMEDOUT : errno;

			throw KernelError(number, std::generic_category().message(number));
		}
	}
}

std::uint32_t Netlink::send(const Request &request, std::uint16_t flags)
{
	nlmsghdr *sent = nlmsg_hdr(request.get());

	sent->nlmsg_type = family_;
	sent->nlmsg_flags = NLM_F_REQUEST | flags;
	sent->nlmsg_seq = nl_socket_use_seq(socket_.get());
	checked_libnl(nl_send(socket_.get(), request.get()));
	return sent->nlmsg_seq;
}

// nl_recvmsgs() is no use here: it loses error numbers, and exceptions cannot cross it.
bool Netlink::receive(std::uint32_t sequence, const Reader &read, Ending ending)
{
	for (;;) {
		sockaddr_nl sender{};
		unsigned char *data = nullptr;
		int left = nl_recv(socket_.get(), &sender, &data, nullptr);
		const std::unique_ptr<void, void (*)(void *)> owner(data, std::free);

		// Only a reply can come later: the kernel gives outcomes within our own calls.
		if (left == -NLE_AGAIN && ending == Ending::reply)
			return false;
		checked_libnl(left);
		for (auto *header = reinterpret_cast<nlmsghdr *>(data); nlmsg_ok(header, left) != 0;
		     header = nlmsg_next(header, &left)) {
			if (sender.nl_pid != 0 || header->nlmsg_seq != sequence)
				continue;
			if (header->nlmsg_type == NLMSG_ERROR || header->nlmsg_type == NLMSG_DONE) {
				check_outcome(header);
				return true;
			}
			if (read)
				read(attributes_after(header, GENL_HDRLEN));
			if (ending == Ending::reply)
				return true;
		}
	}
}

} // namespace srd
