// SPDX-License-Identifier: GPL-2.0
#include "output.hpp"

#include <cstdio>
#include <nlohmann/json.hpp>
#include <system_error>

#include "units.hpp"

namespace srd {
namespace {

using Json = nlohmann::ordered_json;

void write_line(const std::string &text)
{
	if (std::puts(text.c_str()) != EOF && std::fflush(stdout) != EOF)
		return;
	if (errno == EPIPE)
		throw OutputClosed();
	throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

// An interface's name need not be UTF-8.
void write_json(const Json &json)
{
	write_line(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

Json json_object(const Record &record)
{
	Json object = Json::object();

	for (const auto &field : record)
		std::visit([&](const auto &value) { object[field.key] = value; }, field.value);
	return object;
}

Json json_array(const std::vector<Record> &records)
{
	Json array = Json::array();

	for (const auto &record : records)
		array.push_back(json_object(record));
	return array;
}

Row text_row(const Record &record, std::string Field::*part)
{
	Row row;

	for (const auto &field : record)
		if (!field.heading.empty())
			row.push_back(field.*part);
	return row;
}

} // namespace

Field number_field(const char *key, const char *heading, std::uint64_t number)
{
	return {key, number, heading, std::to_string(number)};
}

Field word_field(const char *key, const char *heading, const std::string &word)
{
	return {key, word, heading, word};
}

Field bytes_field(const char *key, const char *heading, std::uint64_t bytes)
{
	return {key, bytes, heading, format_rounded(bytes, SRD_UNIT_BYTES)};
}

Field time_field(const char *key, const char *heading, std::uint64_t nanoseconds)
{
	return {key, nanoseconds, heading,
		nanoseconds == 0 ? "-" : format_rounded(nanoseconds, SRD_UNIT_NANOSECONDS)};
}

Field ratio_field(const char *key, const char *heading, std::uint64_t parts_per_million)
{
	return {key, parts_per_million, heading, format_percent(parts_per_million)};
}

void Output::line(const std::string &text) const
{
	if (!json_)
		write_line(text);
}

void Output::columns(const std::vector<Row> &rows) const
{
	constexpr std::size_t gap = 2;
	std::vector<std::size_t> widths;

	for (const auto &row : rows) {
		widths.resize(std::max(widths.size(), row.size()));
		for (std::size_t column = 0; column < row.size(); column++)
			widths[column] = std::max(widths[column], row[column].size() + gap);
	}
	for (const auto &row : rows) {
		std::string text;

		for (std::size_t column = 0; column < row.size(); column++)
			text.append(row[column]).append(widths[column] - row[column].size(), ' ');
		line(text.erase(text.find_last_not_of(' ') + 1));
	}
}

void Output::object(const Record &record) const
{
	if (json_)
		write_json(json_object(record));
}

void Output::object(const Record &record, const char *list_key,
		    const std::vector<Record> &list) const
{
	if (!json_)
		return;

	Json object = json_object(record);

	object[list_key] = json_array(list);
	write_json(object);
}

void Output::array(const std::vector<Record> &records) const
{
	if (json_)
		write_json(json_array(records));
}

void Output::table(const std::vector<Record> &records) const
{
	if (json_ || records.empty())
		return array(records);

	std::vector<Row> rows{text_row(records.front(), &Field::heading)};

	for (const auto &record : records)
		rows.push_back(text_row(record, &Field::text));
	columns(rows);
}

} // namespace srd
