// SPDX-License-Identifier: GPL-2.0
#include "archive.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <set>

namespace srd::bench {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> sorted_entries(const fs::path &folder)
{
	return {fs::directory_iterator(folder), fs::directory_iterator()};
}

Figures counters_of(const std::string &host, fs::path run)
{
	run.replace_extension(host + ".counters");
	return fs::exists(run) && !fs::is_empty(run) ? read_counters(run) : Figures();
}

Result read_run(const fs::path &file)
{
	auto result = Result::read(file);
	const auto sender = counters_of("a0", file);
	const auto receiver = counters_of("b0", file);

	if (sender.contains("tx_packets") && receiver.contains("rx_duplicates"))
		result.figures["needless_percent"] =
			100 * receiver.at("rx_duplicates") / std::max(sender.at("tx_packets"), 1.0);
	return result;
}

Scenario read_scenario(const fs::path &folder)
{
	Scenario scenario{folder.filename(), {}};

	for (const auto &file : sorted_entries(folder)) {
		const std::string protocol = file.stem().stem();

		if (file.extension() != ".json")
			continue;
		if (scenario.find(protocol) == nullptr)
			scenario.lines.push_back({protocol, {}});
		if (fs::is_empty(file))
			scenario.lines.back().failed_runs++;
		else
			scenario.lines.back().runs.push_back(read_run(file));
	}
	std::ranges::sort(scenario.lines, {}, [](const Line &line) {
		return std::tuple(line.protocol != "srd", !line.protocol.starts_with("tcp"),
				  line.protocol);
	});
	return scenario;
}

} // namespace

std::vector<double> Line::values(const std::string &figure) const
{
	std::vector<double> values;

	for (const auto &run : runs)
		if (run.figures.contains(figure))
			values.push_back(run.figures.at(figure));
	std::ranges::sort(values);
	return values;
}

const Result *Line::median_run(const std::string &figure) const
{
	const auto sorted = values(figure);

	for (const auto &run : runs)
		if (run.figures.contains(figure) &&
		    run.figures.at(figure) == sorted[sorted.size() / 2])
			return &run;
	return nullptr;
}

Delivery Line::delivery() const
{
	Delivery sum;

	for (const auto &run : runs)
		sum += run.delivery;
	return sum;
}

bool Line::is_exact() const
{
	return failed_runs == 0 && std::ranges::all_of(runs, [](const Result &run) {
		       return run.delivery.is_exact() && run.socket_errors == 0;
	       });
}

bool Scenario::matches(const std::string &pattern) const
{
	return fnmatch(pattern.c_str(), name.c_str(), FNM_EXTMATCH) == 0;
}

const Line *Scenario::find(const std::string &protocol) const
{
	const auto found = std::ranges::find(lines, protocol, &Line::protocol);

	return found == lines.end() ? nullptr : &*found;
}

Archive read_archive(const fs::path &folder)
{
	Archive archive;

	for (const auto &entry : sorted_entries(folder))
		if (fs::is_directory(entry))
			archive.push_back(read_scenario(entry));
	return archive;
}

} // namespace srd::bench
