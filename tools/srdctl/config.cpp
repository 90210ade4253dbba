// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "commands.hpp"
#include "errors.hpp"
#include "kernel.hpp"

namespace srd {
namespace {

using Settings = std::vector<Setting>;

const Setting &find(const Settings &settings, const std::string &key)
{
	std::string known;

	for (const auto &setting : settings) {
		if (strcasecmp(setting.name.c_str(), key.c_str()) == 0)
			return setting;
		known += (known.empty() ? "" : ", ") + setting.name;
	}
	throw UsageError("there is no setting " + in_quotes(key) + "; there are " + known);
}

// No keys means all.
Settings select(const Settings &settings, const std::vector<std::string> &keys)
{
	Settings selected;

	selected.reserve(keys.size());
	for (const auto &key : keys)
		selected.push_back(find(settings, key));
	return keys.empty() ? settings : selected;
}

Record to_record(const Settings &settings)
{
	Record record;

	for (const auto &setting : settings) {
		if (setting.unit == SRD_UNIT_CHOICE)
			record.push_back({setting.name, setting.format(setting.value)});
		else
			record.push_back({setting.name, setting.value});
	}
	return record;
}

// Whatever follows the value is a comment, so the rest can be given back to `set`.
Row to_row(const Setting &setting, bool describe)
{
	const std::string usual = "default " + setting.format(setting.default_value);
	const bool changed = setting.value != setting.default_value;
	Row row{setting.name, setting.format(setting.value)};

	if (describe)
		row.push_back("# " + setting.help + " (" + setting.range() +
			      (changed ? "; " + usual : "") + ")");
	else if (changed)
		row.push_back("# " + usual);
	return row;
}

void store(Kernel &kernel, const Settings &settings)
{
	std::vector<Change> changes;

	for (const auto &setting : settings)
		changes.push_back({std::nullopt, setting.name, setting.value});
	kernel.configure(changes, false);
}

} // namespace

void run(const ConfigShow &command, const Output &output)
{
	const Settings settings = select(Kernel().settings(), command.keys);
	std::vector<Row> rows;

	for (const auto &setting : settings)
		rows.push_back(to_row(setting, command.describe));
	output.columns(rows);
	output.object(to_record(settings));
}

void run(const ConfigSet &command, const Output &output)
{
	Kernel kernel;
	const Settings settings = kernel.settings();
	Settings changes;

	for (const auto &[key, text] : command.assignments) {
		Setting change = find(settings, key);

		change.value = change.parse(text);
		// The last mention of a key wins.
		std::erase_if(changes,
			      [&](const auto &other) { return other.name == change.name; });
		changes.push_back(change);
	}
	store(kernel, changes);
	output.object(to_record(changes));
}

void run(const ConfigReset &command, const Output &output)
{
	Kernel kernel;
	Settings changes = select(kernel.settings(), command.keys);

	for (auto &change : changes)
		change.value = change.default_value;
	store(kernel, changes);
	output.object(to_record(changes));
}

} // namespace srd
