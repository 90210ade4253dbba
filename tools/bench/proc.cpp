// SPDX-License-Identifier: GPL-2.0
#include "proc.hpp"

#include "lab.hpp"

#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

namespace srd::bench {
namespace {

// From the line that has this label and then numbers, the one at that index.
std::uint64_t number_after(const std::string &path, const std::string &label, std::size_t index)
{
	std::ifstream file(path);

	for (std::string line; std::getline(file, line);) {
		std::istringstream words(line);
		std::string first;

		words >> first;

		const std::vector numbers(std::istream_iterator<std::uint64_t>(words), {});

		if (first == label && index < numbers.size())
			return numbers[index];
	}
	throw std::runtime_error(path + " has no numbers for " + label);
}

} // namespace

// /proc/stat and /proc/uptime give it only to a hundredth of a second.
Duration idle_time()
{
	std::ifstream timers("/proc/timer_list");

	for (std::string word; timers >> word;)
		if (word.starts_with(".idle_sleeptime")) {
			if (!word.ends_with(':'))
				timers >> word;
			timers >> word;
			return std::chrono::nanoseconds(std::stoll(word));
		}
	throw std::runtime_error("/proc/timer_list gives no idle time");
}

Arrivals arrivals_at(const std::string &host)
{
	const Visit visit(host);

	// eth0's line goes on with bytes and packets, and Ip's second with Forwarding, DefaultTTL
	// and InReceives.
	return {number_after("/proc/thread-self/net/dev", "eth0:", 1),
		number_after("/proc/thread-self/net/snmp", "Ip:", 2)};
}

// Each entry gives its name, its driver and its references in that order. One is the registry's.
std::string cipher_drivers_in_use()
{
	std::ifstream ciphers("/proc/crypto");
	std::map<std::string, std::string> entry;
	std::string drivers;

	for (std::string line; std::getline(ciphers, line);) {
		const auto key = line.substr(0, line.find(' '));
		const auto &value = entry[key] = line.substr(line.rfind(' ') + 1);

		if (key == "refcnt" && value != "1" && entry["name"] == "gcm(aes)")
			drivers += (drivers.empty() ? "" : " and ") + entry["driver"];
	}
	return drivers;
}

} // namespace srd::bench
