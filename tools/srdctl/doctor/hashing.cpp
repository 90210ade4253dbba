// SPDX-License-Identifier: GPL-2.0
// Whether source ports lead over different routers.
#include "checks.hpp"
#include "icmp.hpp"

namespace srd::doctor {
namespace {

// Over two routers, all would fall on the same one once in 30,000 times.
constexpr std::size_t ports_at_once = 16;

std::set<std::string> routers_at(int ttl, const Address &peer, std::uint16_t port)
{
	std::set<std::string> routers;

	// A router that is silent for now may be holding back its ICMP.
	for (int i = 0; i < volleys_for_an_answer; i++) {
		const auto notices = send_volley({peer, port, ttl, ports_at_once});

		for (const auto &notice : notices)
			if (notice.kind == Notice::expired)
				routers.insert(notice.from.host());
		if (routers.size() > 1 || notices.size() == ports_at_once)
			break;
	}
	return routers;
}

} // namespace

Finding check_hashing(const Contact &contact, const std::optional<Route> &route)
{
	if (route && !route->has_gateway)
		return {Status::ok, "there is no router on the way"};

	const Trace way = trace(contact.peer, contact.port);
	const int hops = static_cast<int>(way.routers.size());
	std::vector<std::string> shared;

	if (hops == 1 && way.complete)
		return {Status::ok, "there is one router on the way, and so no choice of routes"};
	if (hops == 2 && way.complete)
		return {Status::unchecked,
			"cannot tell: there are only two routers on the way, and "
			"probes do not show which link joins them"};
	// Every path shares the first router and the last. The last may even answer from several
	// addresses, by its own choice of a way back.
	for (int ttl = 2; ttl < hops; ttl++) {
		const auto routers = routers_at(ttl, contact.peer, contact.port);

		if (routers.size() > 1)
			return {Status::ok, "source ports spread over at least " +
						    std::to_string(routers.size()) +
						    " routers at hop " + std::to_string(ttl)};
		shared.insert(shared.end(), routers.begin(), routers.end());
	}
	if (hops < 3 || std::ssize(shared) < hops - 2)
		return {Status::unchecked,
			"cannot tell: routers on the way do not report expired packets"};
	return {Status::warning,
		"probes from many source ports were seen only at " + joined(shared) +
			": the switches do not hash on ports, or else there is no other route",
		"if there are parallel routes, add the UDP ports to the switches' ECMP hash "
		"(on Linux: fib_multipath_hash_policy=1)"};
}

} // namespace srd::doctor
