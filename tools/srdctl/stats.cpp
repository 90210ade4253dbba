// SPDX-License-Identifier: GPL-2.0
#include "commands.hpp"
#include "kernel.hpp"

namespace srd {

void run(const Stats &command, const Output &output)
{
	Record record;
	std::vector<Row> rows;

	for (const auto &counter : Kernel().counters()) {
		record.push_back({counter.name, counter.value});
		if (counter.value != 0 || command.all)
			rows.push_back({counter.name, std::to_string(counter.value),
					command.describe ? "# " + counter.help : ""});
	}
	output.columns(rows);
	output.object(record);
}

} // namespace srd
