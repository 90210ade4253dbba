// SPDX-License-Identifier: GPL-2.0
#include "calls.hpp"

namespace srd::fi {
namespace {

template <typename Body> int with_endpoint(fid_t handle, const Body &body)
{
	auto &endpoint = as<Endpoint>(handle);

	return locked(endpoint, [&]() -> int { return body(endpoint); });
}

int close_endpoint(fid_t handle)
{
	with_endpoint(handle, [](Endpoint &endpoint) {
		endpoint.linger();
		return 0;
	});
	return close_locked<Endpoint>(handle);
}

int access_flags(Endpoint &endpoint, bool set, std::uint64_t &flags)
{
	const auto direction = flags & (FI_TRANSMIT | FI_RECV);
	auto &side = direction == FI_RECV ? endpoint.receive_side : endpoint.transmit_side;

	if (direction != FI_TRANSMIT && direction != FI_RECV)
		return -FI_EINVAL;
	if (set)
		side.flags = flags & ~direction;
	else
		flags = side.flags;
	return 0;
}

int control_endpoint(fid_t handle, int command, void *argument)
{
	return with_endpoint(handle, [&](Endpoint &endpoint) {
		if (command == FI_GETOPSFLAG || command == FI_SETOPSFLAG)
			return access_flags(endpoint, command == FI_SETOPSFLAG,
					    *static_cast<std::uint64_t *>(argument));
		return command == FI_ENABLE ? endpoint.enable() : -FI_ENOSYS;
	});
}

int bind_endpoint(fid_t handle, fid_t other, std::uint64_t flags)
{
	return with_endpoint(handle,
			     [&](Endpoint &endpoint) { return endpoint.bind(other, flags); });
}

// It is no error to come too late: the operation's own completion then tells how it ended.
ssize_t cancel_receive(fid_t handle, void *context)
{
	return with_endpoint(handle, [&](Endpoint &endpoint) {
		endpoint.cancel(context);
		return 0;
	});
}

int get_option(fid_t handle, int level, int name, void *value, std::size_t *size)
{
	if (level != FI_OPT_ENDPOINT || name != FI_OPT_MIN_MULTI_RECV)
		return -FI_ENOPROTOOPT;
	if (std::exchange(*size, sizeof(std::size_t)) < sizeof(std::size_t))
		return -FI_ETOOSMALL;
	return with_endpoint(handle, [&](Endpoint &endpoint) {
		std::memcpy(value, &endpoint.min_multi_recv, *size);
		return 0;
	});
}

int set_option(fid_t handle, int level, int name, const void *value, std::size_t size)
{
	if (level != FI_OPT_ENDPOINT || name != FI_OPT_MIN_MULTI_RECV)
		return -FI_ENOPROTOOPT;
	if (size != sizeof(std::size_t))
		return -FI_EINVAL;
	return with_endpoint(handle, [&](Endpoint &endpoint) {
		std::memcpy(&endpoint.min_multi_recv, value, size);
		return 0;
	});
}

int set_name(fid_t handle, void *name, std::size_t size)
{
	return with_endpoint(handle, [&](Endpoint &endpoint) {
		const auto address = read_name(name, size);

		return address ? endpoint.rename(*address) : -FI_EINVAL;
	});
}

int get_name(fid_t handle, void *name, std::size_t *size)
{
	return with_endpoint(handle, [&](Endpoint &endpoint) {
		return write_name(endpoint.port.address(), name, *size) ? 0 : -FI_ETOOSMALL;
	});
}

} // namespace

fi_ops endpoint_handle_calls = handle_calls(close_endpoint, control_endpoint, bind_endpoint);

fi_ops_ep endpoint_calls = {
	.size = sizeof(fi_ops_ep),
	.cancel = cancel_receive,
	.getopt = get_option,
	.setopt = set_option,
	.tx_ctx = unsupported,
	.rx_ctx = unsupported,
	.rx_size_left = unsupported,
	.tx_size_left = unsupported,
};

fi_ops_cm name_calls = {
	.size = sizeof(fi_ops_cm),
	.setname = set_name,
	.getname = get_name,
	.getpeer = unsupported,
	.connect = unsupported,
	.listen = unsupported,
	.accept = unsupported,
	.reject = unsupported,
	.shutdown = unsupported,
	.join = unsupported,
};

} // namespace srd::fi
