// SPDX-License-Identifier: GPL-2.0
// Whether SRD has its UDP port, and who has it instead.
#include <fstream>
#include <sstream>

#include "checks.hpp"
#include "srdctl/owners.hpp"

namespace srd::doctor {
namespace {

struct Holder {
	std::uint32_t uid = 0;
	std::uint64_t inode = 0;
};

std::optional<Holder> find_holder(std::uint16_t port)
{
	for (const char *name : {"/proc/net/udp", "/proc/net/udp6"}) {
		std::ifstream table(name);
		std::string line;

		std::getline(table, line); // The headings.
		while (std::getline(table, line)) {
			std::istringstream columns(line);
			std::string local, skip;
			Holder holder;

			columns >> skip >> local >> skip >> skip >> skip >> skip >> skip >>
				holder.uid >> skip >> holder.inode;
			if (std::stoul(local.substr(local.find(':') + 1), nullptr, 16) == port)
				return holder;
		}
	}
	return std::nullopt;
}

std::string describe(const Holder &holder)
{
	std::map<std::uint64_t, Process> owners{{holder.inode, {}}};

	find_owners(owners);
	if (const Process &owner = owners[holder.inode]; owner.pid != 0)
		return owner.program + " (pid " + std::to_string(owner.pid) + ")";
	return "a socket of user " + user_name(holder.uid) +
	       ", which belongs to a tunnel in the kernel or to a process hidden from this user";
}

} // namespace

Finding check_port(const std::optional<Local> &local)
{
	const std::uint16_t number = local ? local->port : default_port;
	const std::string port = port_name(number);
	const Record details{{"port", std::uint64_t{number}}};

	if (local && local->listening)
		return {Status::ok, port + " is open", "", details};
	if (const auto holder = find_holder(number))
		return {Status::broken, port + " is taken by " + describe(*holder),
			std::string("free the port, or move SRD on every host: ") +
				(local ? "srdctl config set udp-port PORT"
				       : "modprobe srd udp_port=PORT"),
			details};
	if (!local)
		return {Status::ok, port + ", the default, is free", "", details};
	return {Status::broken, port + " could not be opened, though no socket has it",
		"try again, and see dmesg", details};
}

} // namespace srd::doctor
