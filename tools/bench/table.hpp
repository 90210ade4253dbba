// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace srd::bench {

struct Table {
	using Row = std::vector<std::string>;

	std::string title;
	Row headings;
	std::vector<Row> rows = {};

	// Both print nothing if there are no rows.
	void print_text(std::ostream &out) const;
	void print_rst(std::ostream &out) const;
};

// Three significant digits, with commas between thousands.
std::string format_number(double value);
// From the first of these sorted values to the last, or one number if they read the same.
std::string format_range(const std::vector<double> &values);

} // namespace srd::bench
