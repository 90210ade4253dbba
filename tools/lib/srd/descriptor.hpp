// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace srd {

// Passes a system call's result through, or throws its errno.
template <typename Result> Result checked(Result result, std::string_view what)
{
	if (result < 0) {
		const int error = errno;

		throw std::system_error(error, std::generic_category(), std::string(what));
	}
	return result;
}

// Owns a file descriptor.
class Descriptor {
public:
	Descriptor() = default;
	explicit Descriptor(int fd) : fd_(fd) {}
	Descriptor(Descriptor &&other) noexcept : fd_(other.release()) {}
	Descriptor(const Descriptor &) = delete;
	~Descriptor() { reset(); }

	Descriptor &operator=(const Descriptor &) = delete;
	Descriptor &operator=(Descriptor &&other) noexcept
	{
		reset(other.release());
		return *this;
	}

	explicit operator bool() const { return fd_ >= 0; }
	int get() const { return fd_; }
	int release() { return std::exchange(fd_, -1); }

	void reset(int fd = -1)
	{
		if (fd_ >= 0)
			::close(fd_);
		fd_ = fd;
	}

private:
	int fd_ = -1;
};

} // namespace srd
