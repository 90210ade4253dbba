// SPDX-License-Identifier: GPL-2.0
#include "command_line.hpp"

#include <CLI/CLI.hpp>

#include "errors.hpp"
#include "units.hpp"

namespace srd {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Words = std::vector<std::string>;

constexpr const char *examples =
	R"(A missing verb means show. Exit status: 0 done, 1 bad usage, 2 refused or failed.

Examples:
  srdctl config set paths 32 peer-timeout 30s
  srdctl path show 192.0.2.7
  srdctl -j -n blue stats)";

std::uint64_t bounded(const std::string &what, const std::string &text, srd_unit unit,
		      std::uint64_t minimum, std::uint64_t maximum)
{
	const auto value = parse_quantity(text, unit);

	if (!value || *value < minimum || *value > maximum)
		throw UsageError(what + " takes " + format_exact(minimum, unit) + " to " +
				 format_exact(maximum, unit));
	return *value;
}

std::uint32_t number(const std::string &what, const std::string &text,
		     std::uint32_t maximum = UINT32_MAX)
{
	return bounded(what, text, SRD_UNIT_NUMBER, 0, maximum);
}

// As with ping(8), a bare number counts seconds.
nanoseconds duration(const std::string &what, const std::string &text, nanoseconds minimum,
		     nanoseconds maximum)
{
	const bool bare = text.find_first_not_of("0123456789.") == std::string::npos;

	return nanoseconds(bounded(what, bare ? text + 's' : text, SRD_UNIT_NANOSECONDS,
				   minimum.count(), maximum.count()));
}

ConfigSet parse_config_set(const Words &words)
{
	ConfigSet command;

	if (words.size() % 2 != 0)
		throw UsageError(in_quotes(words.back()) + " needs a value");
	for (std::size_t key = 0; key < words.size(); key += 2)
		command.assignments.emplace_back(words[key], words[key + 1]);
	return command;
}

PathSet parse_path_set(const Words &words)
{
	const bool by_port = words.size() > 1 && words[1] == "port";

	if (words.size() != (by_port ? 4 : 3) ||
	    (words.back() != "disable" && words.back() != "enable"))
		throw UsageError("path set takes ADDRESS, then INDEX or port PORT, "
				 "then disable or enable");
	return {words[0], by_port,
		by_port ? number("port", words[2], UINT16_MAX) : number("INDEX", words[1]),
		words.back() == "disable"};
}

class Parser {
public:
	Parser()
	{
		// Subcommands inherit these two, so -j may come anywhere.
		app_.fallthrough()->require_subcommand(0, 1);
		app_.add_flag("-j,--json", result_.json, "Print JSON");
		app_.add_option("-n,--netns", result_.netns, "Act in this network namespace")
			->type_name("NETNS");
		app_.add_flag("-V,--version", version_, "Print the version");
		add_config();
		add_peer();
		add_path();
		add_stats();
		add_ping();
		app_.footer(examples);
	}

	Invocation parse(int argc, const char *const *argv)
	{
		try {
			app_.parse(argc, argv);
		} catch (const CLI::CallForHelp &) {
			return {false, std::nullopt, Help{app_.help()}};
		} catch (const CLI::ParseError &error) {
			throw UsageError(std::string(error.what()) + "; try: srdctl --help");
		}
		if (version_)
			return {result_.json, std::nullopt, Version{}};
		if (app_.get_subcommands().empty())
			throw UsageError("an object is missing\n" + app_.help());
		return result_;
	}

private:
	// Adds an object and its verb "show", which also runs when there is no verb.
	template <typename Show>
	CLI::App *add_object(const char *name, const char *help, const Show &show)
	{
		auto *object = app_.add_subcommand(name, help);

		object->add_subcommand("show", "Print them")->alias("list");
		object->callback([this, object, &show] {
			if (object->get_subcommands().empty() || object->got_subcommand("show"))
				result_.command = show;
		});
		return object;
	}

	void add_config()
	{
		auto *config = add_object("config", "The namespace's settings", config_show_);
		auto *set = config->add_subcommand("set", "Change settings: all of them, or none");
		auto *reset = config->add_subcommand("reset", "Return to the defaults");

		for (auto *place : {config, config->get_subcommand("show")})
			place->add_flag("-d,--describe", config_show_.describe,
					"Show each setting's meaning and range");
		config->get_subcommand("show")->add_option("KEY", config_show_.keys, "Only these");
		set->add_option("SETTINGS", words_, "KEY VALUE [KEY VALUE]...")->required();
		set->callback([this] { result_.command = parse_config_set(words_); });
		reset->add_option("KEY", words_, "Only these");
		reset->callback([this] { result_.command = ConfigReset{words_}; });
	}

	void add_peer()
	{
		add_object("peer", "The hosts that this one talks to", peer_show_)
			->get_subcommand("show")
			->add_option("ADDRESS", peer_show_.address, "Only this peer");
	}

	void add_path()
	{
		auto *path = add_object("path", "The paths to each peer", path_show_);
		auto *set = path->add_subcommand("set", "Disable a path, or enable it again");

		path->get_subcommand("show")->add_option("ADDRESS", path_show_.address,
							 "Only those to this peer");
		set->add_option("CHANGE", words_, "ADDRESS {INDEX | port PORT} {disable | enable}");
		set->callback([this] { result_.command = parse_path_set(words_); });
	}

	void add_stats()
	{
		auto *stats = add_object("stats", "The namespace's counters", stats_);

		for (auto *place : {stats, stats->get_subcommand("show")}) {
			place->add_flag("-a,--all", stats_.all, "Include those that are zero");
			place->add_flag("-d,--describe", stats_.describe, "Show what each counts");
		}
	}

	void add_ping()
	{
		auto *ping =
			app_.add_subcommand("ping", "Probe a host, which needs only the module");
		const auto option = [&](const char *names, const char *type, const char *help,
					const std::function<void(const std::string &)> &store) {
			ping->add_option_function(names, store, help)->type_name(type);
		};

		ping->add_option("ADDRESS", ping_.address, "An IPv4 or IPv6 address")->required();
		option("-c,--count", "N", "Probes to send, or 0 for no end (5)",
		       [this](const auto &text) { ping_.count = number("--count", text); });
		option("-i,--interval", "TIME", "From one probe to the next (200ms)",
		       [this](const auto &text) {
			       ping_.interval = duration("--interval", text, 0s, 1h);
		       });
		option("-W,--timeout", "TIME", "How long to wait for each answer (1s)",
		       [this](const auto &text) {
			       ping_.timeout = std::chrono::ceil<std::chrono::milliseconds>(
				       duration("--timeout", text, 1ms, 60s));
		       });
		option("-s,--size", "BYTES", "Of the whole IP packet", [this](const auto &text) {
			ping_.size = bounded("--size", text, SRD_UNIT_BYTES, 1, UINT16_MAX);
		});
		option("-p,--path", "INDEX", "Use only this path",
		       [this](const auto &text) { ping_.path = number("--path", text); });
		ping->callback([this] { result_.command = ping_; });
	}

	CLI::App app_{"Configure and inspect SRD, reliable messages over many paths.", "srdctl"};
	Invocation result_;
	bool version_ = false;
	Words words_;
	ConfigShow config_show_;
	PeerShow peer_show_;
	PathShow path_show_;
	Stats stats_;
	Ping ping_;
};

} // namespace

Invocation parse_command_line(int argc, const char *const *argv)
{
	return Parser().parse(argc, argv);
}

} // namespace srd
