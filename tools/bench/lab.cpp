// SPDX-License-Identifier: GPL-2.0
#include "lab.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <thread>

namespace srd::bench {
namespace {

std::string namespace_file(const std::string &name)
{
	const char *const prefix = secure_getenv("NS_PREFIX");

	return std::string("/run/netns/") + (prefix != nullptr ? prefix : "") + name;
}

Descriptor open_file(const std::string &path)
{
	return Descriptor(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), path));
}

Descriptor udp_socket()
{
	return Descriptor(checked(socket(AF_INET, SOCK_DGRAM, 0), "socket"));
}

// Each datagram has a new source port. 128 miss one of eight spines once in three million times.
void send_over_every_path(const std::string &from_side, const std::string &to_host)
{
	constexpr std::uint16_t discard_port = 9;
	const auto hosts = nodes(from_side);
	const auto to = host_address(to_host, discard_port);

	for (const auto &host : hosts) {
		const Visit visit(host);

		for (std::size_t i = 0; i <= 128 / hosts.size(); i++)
			checked(sendto(udp_socket().get(), "", 0, 0, to.data(), to.size()),
				"sendto");
	}
}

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

Visit::Visit(const std::string &name) : home_(open_file("/proc/thread-self/ns/net"))
{
	checked(setns(open_file(namespace_file(name)).get(), CLONE_NEWNET), "setns");
}

Visit::~Visit()
{
	if (setns(home_.get(), CLONE_NEWNET) != 0)
		std::abort();
}

bool node_exists(const std::string &name)
{
	return access(namespace_file(name).c_str(), F_OK) == 0;
}

std::vector<std::string> nodes(const std::string &prefix)
{
	std::vector<std::string> names;

	while (node_exists(prefix + std::to_string(names.size())))
		names.push_back(prefix + std::to_string(names.size()));
	return names;
}

Address host_address(const std::string &host, std::uint16_t port)
{
	const Visit visit(host);
	ifreq request{{"eth0"}, {}};
	Address address;

	checked(ioctl(udp_socket().get(), SIOCGIFADDR, &request), "the address of " + host);
	std::memcpy(address.data(), &request.ifr_addr, sizeof(sockaddr_in));
	address.set_port(port);
	return address;
}

void settle_network()
{
	// An earlier network is torn down in the background, and must not be counted.
	std::this_thread::sleep_for(2s);
	send_over_every_path("a", "b0");
	send_over_every_path("b", "a0");
	std::this_thread::sleep_for(1s);
}

void run_command(const std::string &command)
{
	std::array<std::string, 3> words{"bash", "-c", command};
	std::array<char *, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
	pid_t child = 0;
	int status = 0;

	if (command.empty())
		return;
	if (posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ) != 0 ||
	    waitpid(child, &status, 0) < 0 || status != 0)
		throw std::runtime_error("\"" + command + "\" failed");
}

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
