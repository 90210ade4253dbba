// SPDX-License-Identifier: GPL-2.0
// Reading /proc, /sys and the like, where a file may be absent or closed to this user.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace srd::doctor {

// Empty if the file cannot be read.
inline std::string first_line(const std::filesystem::path &path)
{
	std::ifstream file(path);
	std::string line;

	std::getline(file, line);
	return line;
}

// As many as can be read.
inline std::vector<std::filesystem::path> entries(const std::filesystem::path &folder)
{
	std::vector<std::filesystem::path> found;
	std::error_code error;

	for (std::filesystem::directory_iterator next(folder, error), end; !error && next != end;
	     next.increment(error))
		found.push_back(next->path());
	return found;
}

} // namespace srd::doctor
