// SPDX-License-Identifier: GPL-2.0
#include "switch.hpp"

#include "lab.hpp"

#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>

#include <memory>

namespace srd::bench {
namespace {

void request_qdiscs(const Descriptor &netlink)
{
	struct {
		nlmsghdr header;
		tcmsg body;
	} request{{sizeof(request), RTM_GETQDISC, NLM_F_REQUEST | NLM_F_DUMP, 0, 0}, {}};

	checked(send(netlink.get(), &request, sizeof(request), 0), "netlink");
}

tc_stats statistics(nlmsghdr *message)
{
	auto left = static_cast<int>(TCA_PAYLOAD(message));
	tc_stats stats{};

	for (auto *item = TCA_RTA(NLMSG_DATA(message)); RTA_OK(item, left);
	     item = RTA_NEXT(item, left))
		if (item->rta_type == TCA_STATS && RTA_PAYLOAD(item) >= sizeof(stats))
			std::memcpy(&stats, RTA_DATA(item), sizeof(stats));
	return stats;
}

} // namespace

Switch::Switch(const std::string &name)
{
	const Visit visit(name);
	const std::unique_ptr<struct if_nameindex, decltype(&if_freenameindex)> interfaces(
		if_nameindex(), if_freenameindex);

	checked(interfaces ? 0 : -1, "the ports of " + name);
	for (const auto *port = interfaces.get(); port->if_index != 0; port++)
		ports_[static_cast<int>(port->if_index)] = port->if_name;
	netlink_.reset(
		checked(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE), "socket"));
}

PortCounters Switch::read(const std::string &prefix) const
{
	alignas(nlmsghdr) std::array<char, 8192> buffer{};
	PortCounters sum;

	request_qdiscs(netlink_);
	for (;;) {
		auto left =
			checked(recv(netlink_.get(), buffer.data(), buffer.size(), 0), "netlink");

		for (auto *message = reinterpret_cast<nlmsghdr *>(buffer.data());
		     NLMSG_OK(message, left); message = NLMSG_NEXT(message, left)) {
			const auto *const qdisc = static_cast<tcmsg *>(NLMSG_DATA(message));

			if (message->nlmsg_type == NLMSG_DONE)
				return sum;
			if (message->nlmsg_type != RTM_NEWQDISC)
				throw std::runtime_error("the kernel refused to list the qdiscs");
			// A root's counters include those of the qdiscs below it.
			if (qdisc->tcm_parent != TC_H_ROOT ||
			    !ports_.at(qdisc->tcm_ifindex).starts_with(prefix))
				continue;

			const auto stats = statistics(message);

			sum.sent += stats.packets;
			sum.dropped += stats.drops;
		}
	}
}

Spines::Spines()
{
	for (const auto &name : nodes("s"))
		spines_.emplace_back(name);
}

std::vector<double> Spines::arrivals() const
{
	std::vector<double> packets;

	for (const auto &spine : spines_) {
		const auto counters = spine.read("lb");

		packets.push_back(static_cast<double>(counters.sent + counters.dropped));
	}
	return packets;
}

} // namespace srd::bench
