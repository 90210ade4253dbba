// SPDX-License-Identifier: GPL-2.0
// Why the module is not loaded.
#include <sys/utsname.h>

#include "checks.hpp"
#include "files.hpp"

namespace srd::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char *module_trees = "/lib/modules";

std::string running_release()
{
	utsname names{};

	uname(&names);
	return names.release;
}

// The file that modprobe would load under that kernel.
std::optional<fs::path> installed_module(const std::string &release)
{
	const fs::path tree = fs::path(module_trees) / release;
	std::ifstream index(tree / "modules.dep");

	for (std::string line; std::getline(index, line);)
		if (const fs::path file = line.substr(0, line.find(':'));
		    file.filename().string().starts_with("srd.ko"))
			return tree / file;
	return std::nullopt;
}

bool secure_boot_is_on()
{
	std::ifstream variable(
		"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c");

	// The value follows 32 bits of attributes.
	return variable.ignore(sizeof(std::uint32_t)).get() == 1;
}

std::vector<std::string> demands_for_a_signature()
{
	const std::string lockdown = first_line("/sys/kernel/security/lockdown");
	const bool unlocked = lockdown.find("[none]") != std::string::npos;
	std::vector<std::string> demands;

	// Some kernels take no notice of Secure Boot.
	if (secure_boot_is_on() && !unlocked)
		demands.emplace_back("Secure Boot");
	if (!lockdown.empty() && !unlocked)
		demands.emplace_back("lockdown");
	if (first_line("/sys/module/module/parameters/sig_enforce") == "Y")
		demands.emplace_back("module.sig_enforce");
	return demands;
}

// Compression hides the signature, so a compressed file is never known to lack one.
bool is_known_unsigned(const fs::path &module)
{
	const std::string marker = "~Module signature appended~\n";
	std::string tail(marker.size(), '\0');
	const auto size = std::ssize(tail);
	std::ifstream file(module, std::ios::binary);

	return module.extension() == ".ko" &&
	       file.seekg(-size, std::ios::end).read(tail.data(), size) && tail != marker;
}

} // namespace

Finding check_module(bool loaded)
{
	if (loaded)
		return {Status::ok, "srd is loaded"};

	const std::string release = running_release();
	std::vector<std::string> others;

	if (const auto file = installed_module(release))
		return {Status::broken, "srd is installed as " + file->string() + " but not loaded",
			"run: modprobe srd; if that fails, dmesg says why"};
	for (const auto &tree : entries(module_trees))
		if (installed_module(tree.filename()))
			others.push_back(tree.filename());
	return {Status::broken,
		"srd is not loaded, and not installed for Linux " + release +
			(others.empty() ? "" : ", only for " + joined(others)),
		"install this kernel's headers, then srd-dkms (or run: make && make install); "
		"then run: modprobe srd"};
}

Finding check_signature(bool loaded)
{
	if (loaded)
		return {Status::ok, "the kernel accepted the module"};

	const auto demands = demands_for_a_signature();

	if (demands.empty())
		return {Status::ok, "no sign that the kernel demands signed modules"};

	const std::string rule =
		"the kernel loads only modules signed with a key that it trusts (" +
		joined(demands) + ")";
	const std::string remedy = "sign srd.ko, enrol the key (with DKMS: mokutil --import "
				   "/var/lib/dkms/mok.pub) and reboot";

	if (const auto file = installed_module(running_release()); file && is_known_unsigned(*file))
		return {Status::broken, "srd.ko is not signed, and " + rule, remedy};
	return {Status::warning, rule, "if modprobe says that the key was rejected, " + remedy};
}

} // namespace srd::doctor
