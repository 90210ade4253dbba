// SPDX-License-Identifier: GPL-2.0
#include "plots.hpp"

#include <algorithm>
#include <cmath>

namespace srd::bench {
namespace {

// A protocol has the same colour in every plot. These stay distinct to colour-blind readers.
std::string colour_of(const std::string &protocol)
{
	static const std::map<std::string, std::string> colours{
		{"srd", "#0072b2"},  {"tcp", "#d55e00"},   {"tcp-tuned", "#e69f00"},
		{"bbr", "#009e73"},  {"dctcp", "#009e73"}, {"dctcp-tuned", "#cc79a7"},
		{"sctp", "#009e73"}, {"rds", "#cc79a7"}};

	return colours.contains(protocol) ? colours.at(protocol) : "gray";
}

// The least and greatest finite values along one axis.
std::pair<double, double> extent(const Chart &chart, std::vector<double> Chart::Curve::*axis)
{
	double low = HUGE_VAL;
	double high = 0;

	for (const auto &curve : chart.curves)
		for (const double value : curve.*axis)
			if (std::isfinite(value)) {
				low = std::min(low, value);
				high = std::max(high, value);
			}
	return std::isfinite(low) ? std::pair(low, high) : std::pair(1.0, 1.0);
}

std::optional<Chart> plot_latency(const Scenario &scenario)
{
	Chart chart{scenario.name + ": latency of requests"};
	bool unanswered = false;

	for (const auto &line : scenario.lines) {
		const auto *const run = line.median_run("p99_ms");
		std::vector<double> one_in;

		if (run == nullptr)
			continue;
		for (const double quantile : run->series.at("quantile"))
			one_in.push_back(1 / (1 - quantile));
		chart.curves.push_back({line.protocol, one_in, run->series.at("latency_ms"),
					colour_of(line.protocol)});
		unanswered = unanswered || std::isinf(run->figures.at("max_ms"));
	}
	if (chart.curves.empty())
		return std::nullopt;

	const auto [low, high] = extent(chart, &Chart::Curve::y);

	chart.x = {"Percentile",
		   {{1, "0"}, {10, "90"}, {100, "99"}, {1000, "99.9"}, {10000, "99.99"}},
		   true};
	chart.y = Axis::decades("Milliseconds", low, high);
	if (unanswered)
		chart.y.ticks.push_back({10 * chart.y.ticks.back().value, "never"});
	return chart;
}

Chart::Curve completion_curve(const std::string &protocol, const Result &run)
{
	Chart::Curve curve{protocol, {0}, {0}, colour_of(protocol)};

	for (const double time : run.series.at("completion_ms")) {
		const double done = curve.y.back();

		if (std::isinf(time))
			break;
		curve.x.insert(curve.x.end(), {time, time});
		curve.y.insert(curve.y.end(), {done, done + 1});
	}
	return curve;
}

std::optional<Chart> plot_completions(const Scenario &scenario)
{
	Chart chart{scenario.name + ": completion of flows"};

	for (const auto &line : scenario.lines)
		if (const auto *const run = line.median_run("last_ms")) {
			chart.curves.push_back(completion_curve(line.protocol, *run));
			chart.events = {{run->figures.at("ideal_ms"), "ideal"}};
		}
	// A single flow's time is a number, and the table has it.
	if (chart.curves.empty() || extent(chart, &Chart::Curve::y).second < 2)
		return std::nullopt;
	chart.x = Axis::linear("Milliseconds", extent(chart, &Chart::Curve::x).second);
	chart.y = Axis::linear("Flows finished", extent(chart, &Chart::Curve::y).second);
	return chart;
}

std::optional<Chart> plot_spines(const Scenario &scenario)
{
	const auto *const line = scenario.find("srd");
	const auto *const run = line != nullptr ? line->median_run("recovery_s") : nullptr;

	if (run == nullptr)
		return std::nullopt;

	Chart chart{scenario.name + ": one socket's traffic at each spine"};
	const auto &seconds = run->series.at("seconds");
	const auto failing = 's' + std::to_string(std::lround(run->figures.at("spine")));

	chart.curves.push_back({"failing spine", seconds, run->series.at(failing), "#d55e00"});
	for (const auto &[name, rates] : run->series)
		if (name != "seconds" && name != failing)
			chart.curves.push_back({chart.curves.size() == 1 ? "other spines" : "",
						seconds, rates, "#8fbfdc"});
	chart.events = {{run->figures.at("fault_s"), "dies"},
			{run->figures.at("repair_s"), "repaired"}};
	chart.x = Axis::linear("Seconds", seconds.back());
	chart.y = Axis::linear("Packets a second", extent(chart, &Chart::Curve::y).second);
	return chart;
}

} // namespace

std::optional<Chart> plot(const Scenario &scenario)
{
	if (auto chart = plot_latency(scenario))
		return chart;
	if (auto chart = plot_completions(scenario))
		return chart;
	return plot_spines(scenario);
}

} // namespace srd::bench
