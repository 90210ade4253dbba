// SPDX-License-Identifier: GPL-2.0
// Whether the interfaces that SRD's packets use have their offloads on.
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <bit>

#include "checks.hpp"
#include <srd/descriptor.hpp>

namespace srd::doctor {
namespace {

// Not from /sys, which may show another network namespace.
class Device {
public:
	explicit Device(std::string name) : name_(std::move(name)) {}

	bool is_veth() const
	{
		ethtool_drvinfo info{};

		info.cmd = ETHTOOL_GDRVINFO;
		return control(&info) == 0 && std::string_view(info.driver) == "veth";
	}

	// The features that are off and could be on, by the kernel's names.
	std::set<std::string> features_off() const
	{
		const auto names = feature_names();
		const auto blocks = static_cast<std::uint32_t>((names.size() + 31) / 32);
		const auto words = fetch({ETHTOOL_GFEATURES, blocks},
					 sizeof(ethtool_gfeatures) +
						 blocks * sizeof(ethtool_get_features_block));
		const auto *reply = reinterpret_cast<const ethtool_gfeatures *>(words.data());
		std::set<std::string> off;

		for (std::size_t bit = 0; bit < names.size(); bit++)
			if (const auto &block = reply->features[bit / 32];
			    ((block.available & ~block.active) >> bit % 32 & 1) != 0)
				off.insert(names[bit]);
		return off;
	}

private:
	int control(void *data) const
	{
		ifreq request{};

		name_.copy(request.ifr_name, sizeof(request.ifr_name) - 1);
		request.ifr_data = static_cast<char *>(data);
		return ioctl(socket_.get(), SIOCETHTOOL, &request);
	}

	// For the requests that end in an array: `words` begins one of `size` bytes.
	std::vector<std::uint32_t> fetch(std::vector<std::uint32_t> words, std::size_t size) const
	{
		words.resize(size / sizeof(std::uint32_t));
		checked(control(words.data()), "cannot read the features of " + name_);
		return words;
	}

	std::vector<std::string> feature_names() const
	{
		const auto mask =
			std::bit_cast<std::array<std::uint32_t, 2>>(1ULL << ETH_SS_FEATURES);
		const std::uint32_t count = fetch({ETHTOOL_GSSET_INFO, 0, mask[0], mask[1]},
						  sizeof(ethtool_sset_info) + sizeof(count))
						    .back();
		const auto words = fetch({ETHTOOL_GSTRINGS, ETH_SS_FEATURES, count},
					 sizeof(ethtool_gstrings) + count * ETH_GSTRING_LEN);
		const char *name =
			reinterpret_cast<const char *>(words.data()) + sizeof(ethtool_gstrings);
		std::vector<std::string> names;

		for (; names.size() < count; name += ETH_GSTRING_LEN)
			names.emplace_back(name, strnlen(name, ETH_GSTRING_LEN));
		return names;
	}

	std::string name_;
	Descriptor socket_{checked(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket")};
};

std::vector<std::string> missing_offloads(const std::string &interface)
{
	const Device device(interface);
	auto off = device.features_off();
	std::vector<std::string> missing;

	// A veth passes aggregates on whole, so its GRO is off by default and would gain nothing.
	if (device.is_veth())
		off.erase("rx-gro");
	for (const char *name :
	     {"tx-checksum-ip-generic", "tx-checksum-ipv4", "tx-checksum-ipv6", "tx-scatter-gather",
	      "tx-udp-segmentation", "rx-checksum", "rx-gro"})
		if (off.contains(name))
			missing.emplace_back(name);
	return missing;
}

} // namespace

Finding check_offloads(const std::optional<Route> &route)
{
	const auto interfaces = interfaces_of(route);
	std::vector<std::string> faults, commands;

	if (interfaces.empty())
		return {Status::unchecked, "no interface is up and has an address"};
	for (const auto &interface : interfaces) {
		const auto missing = missing_offloads(interface);

		if (missing.empty())
			continue;
		faults.push_back(interface + " has " + joined(missing) + " off");
		commands.push_back("ethtool -K " + interface + ' ' + joined(missing, " on ") +
				   " on");
	}
	if (faults.empty())
		return {Status::ok, "none that SRD uses is turned off on " +
					    joined({interfaces.begin(), interfaces.end()})};
	return {Status::warning, joined(faults, "; ") + ", which costs CPU time for each packet",
		"run: " + joined(commands, "; ")};
}

} // namespace srd::doctor
