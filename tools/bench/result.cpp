// SPDX-License-Identifier: GPL-2.0
#include "result.hpp"

#include <nlohmann/json.hpp>

#include <fstream>
#include <limits>

namespace srd::bench {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Delivery, sent, delivered, duplicated, damaged,
						misordered)

namespace {

double number(const json &value)
{
	return value.is_null() ? std::numeric_limits<double>::infinity() : value.get<double>();
}

json parse(const std::filesystem::path &file)
{
	auto document = json::parse(std::ifstream(file), nullptr, false);

	if (!document.is_object())
		throw std::runtime_error(file.string() + " holds no JSON object");
	return document;
}

Figures to_figures(const json &object)
{
	Figures figures;

	for (const auto &[name, value] : object.items())
		figures[name] = number(value);
	return figures;
}

} // namespace

Delivery &Delivery::operator+=(const Delivery &other)
{
	sent += other.sent;
	delivered += other.delivered;
	duplicated += other.duplicated;
	damaged += other.damaged;
	misordered += other.misordered;
	return *this;
}

std::string Result::to_json() const
{
	const json document{{"figures", figures},
			    {"series", series},
			    {"measured",
			     {{"start_ns", measured.start.time_since_epoch() / 1ns},
			      {"end_ns", measured.end.time_since_epoch() / 1ns},
			      {"messages", measured.messages}}},
			    {"delivery", delivery},
			    {"socket_errors", socket_errors},
			    {"cipher_driver", cipher_driver}};

	return document.dump();
}

Result Result::read(const std::filesystem::path &file)
{
	const auto document = parse(file);
	Result result;

	result.figures = to_figures(document.at("figures"));
	for (const auto &[name, values] : document.at("series").items())
		for (const auto &value : values)
			result.series[name].push_back(number(value));
	document.at("delivery").get_to(result.delivery);
	document.at("socket_errors").get_to(result.socket_errors);
	result.cipher_driver = document.value("cipher_driver", "");
	return result;
}

Figures read_counters(const std::filesystem::path &file)
{
	return to_figures(parse(file));
}

} // namespace srd::bench
