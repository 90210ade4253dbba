// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "result.hpp"

namespace srd::bench {

// One protocol's runs of one scenario.
struct Line {
	std::string protocol;
	std::vector<Result> runs;
	unsigned failed_runs = 0;

	// In rising order, from the runs that have that figure.
	std::vector<double> values(const std::string &figure) const;
	// The run in the middle by that figure, if there is any.
	const Result *median_run(const std::string &figure) const;
	Delivery delivery() const;
	// No run failed, and every message arrived once, whole and unchanged.
	bool is_exact() const;
};

struct Scenario {
	std::string name;
	std::vector<Line> lines; // SRD's first

	bool matches(const std::string &pattern) const;
	const Line *find(const std::string &protocol) const;
};

using Archive = std::vector<Scenario>;

// Reads every FOLDER/SCENARIO/PROTOCOL.RUN.json.
Archive read_archive(const std::filesystem::path &folder);

} // namespace srd::bench
