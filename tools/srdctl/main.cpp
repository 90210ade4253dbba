// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>

#include <csignal>
#include <cstdio>

#include "command_line.hpp"
#include "errors.hpp"
#include <srd/descriptor.hpp>

namespace srd {
namespace {

void run(const Help &help, const Output &output)
{
	output.line(help.text.substr(0, help.text.find_last_not_of('\n') + 1));
}

void run(const Version & /*unused*/, const Output &output)
{
	output.line("srdctl " SRD_VERSION);
	output.object({{"version", std::string(SRD_VERSION)}});
}

// The names are those of ip-netns(8).
void enter_namespace(const std::string &name)
{
	if (name.empty() || name.find('/') != std::string::npos)
		throw UsageError(in_quotes(name) + " is not the name of a network namespace");

	const std::string path = "/run/netns/" + name;
	const std::string what = "cannot enter network namespace " + in_quotes(name);
	const Descriptor netns(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), what));

	checked(setns(netns.get(), CLONE_NEWNET), what);
}

void execute(const Invocation &invocation)
{
	const Output output(invocation.json);

	if (invocation.netns)
		enter_namespace(*invocation.netns);
	std::visit([&](const auto &command) { run(command, output); }, invocation.command);
}

int report(const std::exception &error, ExitStatus status)
{
	std::fprintf(stderr, "srdctl: %s\n", error.what());
	return status;
}

} // namespace
} // namespace srd

int main(int argc, char **argv)
{
	std::signal(SIGPIPE, SIG_IGN);
	try {
		srd::execute(srd::parse_command_line(argc, argv));
	} catch (const srd::OutputClosed &) {
		return srd::exit_done;
	} catch (const srd::UsageError &error) {
		return srd::report(error, srd::exit_bad_usage);
	} catch (const std::exception &error) {
		return srd::report(error, srd::exit_failed);
	}
	return srd::exit_done;
}
