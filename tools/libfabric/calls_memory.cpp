// SPDX-License-Identifier: GPL-2.0
// Remote reads and writes.
#include "calls.hpp"

namespace srd::fi {
namespace {

using std::size_t, std::uint64_t;

template <uint64_t direction>
ssize_t access_described(fid_ep *ep, const fi_msg_rma *message, uint64_t flags)
{
	auto transfer = make_transfer(FI_RMA | direction, flags, message->addr, message->context);
	auto &local = direction == FI_READ ? transfer.result : transfer.payload;

	if (message->rma_iov_count != 1 || !gather(local, message->msg_iov, message->iov_count) ||
	    local.size() != message->rma_iov->len)
		return -FI_EINVAL;
	transfer.tag = message->rma_iov->key;
	transfer.address = message->rma_iov->addr;
	transfer.data = message->data;
	return post(ep, transfer);
}

template <uint64_t direction>
ssize_t access_pieces(fid_ep *ep, std::span<const iovec> pieces, uint64_t data, fi_addr_t peer,
		      uint64_t address, uint64_t key, void *context, uint64_t flags)
{
	fi_rma_iov remote{address, 0, key};
	const fi_msg_rma message{pieces.data(), nullptr, pieces.size(), peer,
				 &remote,	1,	 context,	data};

	for (const auto &piece : pieces)
		remote.len += piece.iov_len;
	return access_described<direction>(ep, &message, flags);
}

template <uint64_t direction>
ssize_t access_vector(fid_ep *ep, const iovec *pieces, void **, size_t count, fi_addr_t peer,
		      uint64_t address, uint64_t key, void *context)
{
	return access_pieces<direction>(ep, {pieces, count}, 0, peer, address, key, context,
					transmit_flags(ep));
}

template <uint64_t direction, typename Pointer>
ssize_t access_plain(fid_ep *ep, Pointer start, size_t size, void *, fi_addr_t peer,
		     uint64_t address, uint64_t key, void *context)
{
	return access_pieces<direction>(ep, Buffer(start, size).pieces(), 0, peer, address, key,
					context, transmit_flags(ep));
}

ssize_t write_data(fid_ep *ep, const void *start, size_t size, void *, uint64_t data,
		   fi_addr_t peer, uint64_t address, uint64_t key, void *context)
{
	return access_pieces<FI_WRITE>(ep, Buffer(start, size).pieces(), data, peer, address, key,
				       context, transmit_flags(ep) | FI_REMOTE_CQ_DATA);
}

ssize_t inject_write(fid_ep *ep, const void *start, size_t size, fi_addr_t peer, uint64_t address,
		     uint64_t key)
{
	return access_pieces<FI_WRITE>(ep, Buffer(start, size).pieces(), 0, peer, address, key,
				       nullptr, inject_flags);
}

ssize_t inject_write_data(fid_ep *ep, const void *start, size_t size, uint64_t data, fi_addr_t peer,
			  uint64_t address, uint64_t key)
{
	return access_pieces<FI_WRITE>(ep, Buffer(start, size).pieces(), data, peer, address, key,
				       nullptr, inject_flags | FI_REMOTE_CQ_DATA);
}

} // namespace

fi_ops_rma memory_calls = {
	.size = sizeof(fi_ops_rma),
	.read = access_plain<FI_READ>,
	.readv = access_vector<FI_READ>,
	.readmsg = access_described<FI_READ>,
	.write = access_plain<FI_WRITE>,
	.writev = access_vector<FI_WRITE>,
	.writemsg = access_described<FI_WRITE>,
	.inject = inject_write,
	.writedata = write_data,
	.injectdata = inject_write_data,
};

} // namespace srd::fi
