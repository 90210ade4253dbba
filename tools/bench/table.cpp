// SPDX-License-Identifier: GPL-2.0
#include "table.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace srd::bench {
namespace {

using Widths = std::vector<std::size_t>;

Widths column_widths(const Table &table)
{
	Widths widths;

	for (const auto &heading : table.headings)
		widths.push_back(heading.size());
	for (const auto &row : table.rows)
		for (std::size_t i = 0; i < row.size(); i++)
			widths.at(i) = std::max(widths.at(i), row[i].size());
	return widths;
}

void print_row(std::ostream &out, const Table::Row &row, const Widths &widths)
{
	for (std::size_t i = 0; i + 1 < row.size(); i++)
		out << row[i] << std::string(widths[i] - row[i].size() + 2, ' ');
	out << row.back() << '\n';
}

void print_rule(std::ostream &out, char mark, const Widths &widths)
{
	Table::Row rule;

	for (const auto width : widths)
		rule.emplace_back(width, mark);
	print_row(out, rule, widths);
}

} // namespace

void Table::print_text(std::ostream &out) const
{
	const auto widths = column_widths(*this);

	if (rows.empty())
		return;
	out << '\n' << title << "\n\n";
	print_row(out, headings, widths);
	print_rule(out, '-', widths);
	for (const auto &row : rows)
		print_row(out, row, widths);
}

void Table::print_rst(std::ostream &out) const
{
	const auto widths = column_widths(*this);

	if (rows.empty())
		return;
	out << title << '\n' << std::string(title.size(), '-') << "\n\n";
	print_rule(out, '=', widths);
	print_row(out, headings, widths);
	print_rule(out, '=', widths);
	for (const auto &row : rows)
		print_row(out, row, widths);
	print_rule(out, '=', widths);
	out << '\n';
}

std::string format_number(double value)
{
	if (std::isinf(value))
		return "never";
	if (std::isnan(value))
		return "n/a";
	if (value == 0)
		return "0";

	const int magnitude = static_cast<int>(std::floor(std::log10(std::abs(value))));
	const double unit = std::pow(10, magnitude - 2);
	std::ostringstream out;

	out << std::fixed << std::setprecision(std::clamp(2 - magnitude, 0, 3))
	    << std::round(value / unit) * unit;

	auto text = out.str();

	for (auto at = std::min(text.find('.'), text.size()); at > 3; at -= 3)
		text.insert(at - 3, ",");
	return text;
}

std::string format_range(const std::vector<double> &values)
{
	if (values.empty())
		return "n/a";

	const auto low = format_number(values.front());
	const auto high = format_number(values.back());

	return low == high ? low : low + " to " + high;
}

} // namespace srd::bench
