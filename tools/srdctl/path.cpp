// SPDX-License-Identifier: GPL-2.0
#include "commands.hpp"
#include "kernel.hpp"

namespace srd {
namespace {

// In the order of enum srd_path_state and enum srd_path_reason.
constexpr std::array states{"good", "avoided", "failed", "disabled"};
constexpr std::array reasons{"none", "loss", "delay", "silence", "mtu", "operator"};
static_assert(states.size() == SRD_PATH_DISABLED + 1);
static_assert(reasons.size() == SRD_REASON_OPERATOR + 1);

// A newer module may know more names.
std::string name_of(std::uint32_t value, std::span<const char *const> names)
{
	return value < names.size() ? names[value] : std::to_string(value);
}

Record to_record(const Path &path)
{
	const std::string reason = name_of(path.reason, reasons);

	return {
		word_field("remote", "REMOTE", path.remote.host()),
		word_field("local", "LOCAL", path.local.host()),
		number_field("scope", "", path.remote.scope()),
		number_field("index", "INDEX", path.index),
		number_field("port", "PORT", path.port),
		word_field("state", "STATE", name_of(path.state, states)),
		{"reason", reason, "REASON", path.reason == SRD_REASON_NONE ? "-" : reason},
		time_field("rtt_ns", "RTT", path.rtt),
		ratio_field("loss_ppm", "LOSS", path.loss),
		ratio_field("share_ppm", "SHARE", path.share),
		number_field("sent", "SENT", path.sent),
		number_field("lost", "LOST", path.lost),
	};
}

std::uint32_t index_of_port(const std::vector<Path> &paths, const PathSet &command)
{
	for (const auto &path : paths)
		if (path.port == command.number)
			return path.index;
	throw std::runtime_error("no path to " + command.address + " has port " +
				 std::to_string(command.number));
}

} // namespace

void run(const PathShow &command, const Output &output)
{
	std::optional<Address> remote;
	std::vector<Record> records;

	if (command.address)
		remote = Address::parse(*command.address);
	for (const auto &path : Kernel().paths(remote))
		records.push_back(to_record(path));
	output.table(records);
}

void run(const PathSet &command, const Output &output)
{
	const Address remote = Address::parse(command.address);
	Kernel kernel;
	const auto index =
		command.by_port ? index_of_port(kernel.paths(remote), command) : command.number;
	std::vector<Record> changed;

	kernel.set_path(remote, index, command.disable);
	for (const auto &path : kernel.paths(remote))
		if (path.index == index)
			changed.push_back(to_record(path));
	output.array(changed);
}

} // namespace srd
