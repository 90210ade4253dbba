// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base.hpp"

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace srd::bench {

struct Delivery {
	std::size_t sent = 0;
	std::size_t delivered = 0;
	std::size_t duplicated = 0;
	std::size_t damaged = 0;
	std::size_t misordered = 0;

	Delivery &operator+=(const Delivery &other);
	bool is_exact() const
	{
		return delivered == sent && duplicated == 0 && damaged == 0 && misordered == 0;
	}
};

using Figures = std::map<std::string, double>;

// The part of a run that its figures are of, for tools/bench/profile.py.
struct Stretch {
	Time start;
	Time end;
	std::size_t messages = 0;
};

// One run of one workload. A time that never came is infinite here, and null in JSON.
struct Result {
	Figures figures;
	std::map<std::string, std::vector<double>> series;
	Stretch measured;
	Delivery delivery;
	unsigned socket_errors = 0;
	std::string cipher_driver; // empty without encryption

	std::string to_json() const;
	static Result read(const std::filesystem::path &file);
};

// Reads what `srdctl -j stats` printed.
Figures read_counters(const std::filesystem::path &file);

} // namespace srd::bench
