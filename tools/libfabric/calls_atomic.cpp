// SPDX-License-Identifier: GPL-2.0
#include "calls.hpp"

namespace srd::fi {
namespace {

using std::size_t, std::uint64_t;
using Elements = std::span<const fi_ioc>;

// Where an operation goes, and what it does there.
struct AtomicGoal {
	fi_addr_t peer;
	uint64_t address, key;
	fi_datatype type;
	fi_op op;
	void *context;
	uint64_t data = 0;
};

bool gather_elements(Buffer &buffer, Elements pieces, size_t size)
{
	return std::ranges::all_of(pieces, [&](const fi_ioc &piece) {
		return piece.count <= SIZE_MAX / size &&
		       buffer.append(piece.addr, piece.count * size);
	});
}

ssize_t post_atomic(fid_ep *ep, AtomicForm form, Elements operands, Elements compared,
		    Elements results, const AtomicGoal &goal, uint64_t flags)
{
	const bool fetches = form != AtomicForm::write, reads_only = goal.op == FI_ATOMIC_READ;
	const auto size = atomic_size(goal.type);
	auto transfer = make_transfer(FI_ATOMIC | (fetches ? FI_READ : FI_WRITE), flags, goal.peer,
				      goal.context);

	if (!atomic_is_valid(form, goal.type, goal.op))
		return -FI_EOPNOTSUPP;
	if (!gather_elements(transfer.payload, reads_only ? Elements() : operands, size) ||
	    !gather_elements(transfer.compared, compared, size) ||
	    !gather_elements(transfer.result, results, size))
		return -FI_EINVAL;

	const auto length = (reads_only ? transfer.result : transfer.payload).size();

	if (length > limits::atomic)
		return -FI_EMSGSIZE;
	if ((fetches && transfer.result.size() != length) ||
	    (form == AtomicForm::compare && transfer.compared.size() != length))
		return -FI_EINVAL;
	transfer.tag = goal.key;
	transfer.address = goal.address;
	transfer.data = goal.data;
	transfer.form = form;
	transfer.type = goal.type;
	transfer.op = goal.op;
	return post(ep, transfer);
}

ssize_t post_described(fid_ep *ep, AtomicForm form, const fi_msg_atomic &message, Elements compared,
		       Elements results, uint64_t flags)
{
	const Elements operands(message.msg_iov, message.iov_count);
	size_t count = 0;

	for (const auto &piece : message.op == FI_ATOMIC_READ ? results : operands)
		count += piece.count;
	if (message.rma_iov_count != 1 || message.rma_iov->count != count)
		return -FI_EINVAL;
	return post_atomic(ep, form, operands, compared, results,
			   {message.addr, message.rma_iov->addr, message.rma_iov->key,
			    message.datatype, message.op, message.context, message.data},
			   flags);
}

std::array<fi_ioc, 1> one_piece(const void *start, size_t count)
{
	return {{{const_cast<void *>(start), count}}};
}

template <AtomicForm form> int count_valid(fid_ep *, fi_datatype type, fi_op op, size_t *count)
{
	if (!atomic_is_valid(form, type, op))
		return -FI_EOPNOTSUPP;
	*count = limits::atomic / atomic_size(type);
	return 0;
}

// In the rest, `goal` stands for the arguments with which every call ends.

template <typename... Goal>
ssize_t update_plain(fid_ep *ep, const void *operands, size_t count, void *, Goal... goal)
{
	return post_atomic(ep, AtomicForm::write, one_piece(operands, count), {}, {}, {goal...},
			   transmit_flags(ep));
}

template <typename... Goal>
ssize_t update_vector(fid_ep *ep, const fi_ioc *operands, void **, size_t count, Goal... goal)
{
	return post_atomic(ep, AtomicForm::write, {operands, count}, {}, {}, {goal...},
			   transmit_flags(ep));
}

ssize_t update_described(fid_ep *ep, const fi_msg_atomic *message, uint64_t flags)
{
	return post_described(ep, AtomicForm::write, *message, {}, {}, flags);
}

template <typename... Goal>
ssize_t inject_update(fid_ep *ep, const void *operands, size_t count, Goal... goal)
{
	return post_atomic(ep, AtomicForm::write, one_piece(operands, count), {}, {},
			   {goal..., nullptr}, inject_flags);
}

template <typename... Goal>
ssize_t fetch_plain(fid_ep *ep, const void *operands, size_t count, void *, void *results, void *,
		    Goal... goal)
{
	return post_atomic(ep, AtomicForm::fetch, one_piece(operands, count), {},
			   one_piece(results, count), {goal...}, transmit_flags(ep));
}

template <typename... Goal>
ssize_t fetch_vector(fid_ep *ep, const fi_ioc *operands, void **, size_t count, fi_ioc *results,
		     void **, size_t result_count, Goal... goal)
{
	return post_atomic(ep, AtomicForm::fetch, {operands, count}, {}, {results, result_count},
			   {goal...}, transmit_flags(ep));
}

ssize_t fetch_described(fid_ep *ep, const fi_msg_atomic *message, fi_ioc *results, void **,
			size_t result_count, uint64_t flags)
{
	return post_described(ep, AtomicForm::fetch, *message, {}, {results, result_count}, flags);
}

template <typename... Goal>
ssize_t compare_plain(fid_ep *ep, const void *operands, size_t count, void *, const void *compared,
		      void *, void *results, void *, Goal... goal)
{
	return post_atomic(ep, AtomicForm::compare, one_piece(operands, count),
			   one_piece(compared, count), one_piece(results, count), {goal...},
			   transmit_flags(ep));
}

template <typename... Goal>
ssize_t compare_vector(fid_ep *ep, const fi_ioc *operands, void **, size_t count,
		       const fi_ioc *compared, void **, size_t compared_count, fi_ioc *results,
		       void **, size_t result_count, Goal... goal)
{
	return post_atomic(ep, AtomicForm::compare, {operands, count}, {compared, compared_count},
			   {results, result_count}, {goal...}, transmit_flags(ep));
}

ssize_t compare_described(fid_ep *ep, const fi_msg_atomic *message, const fi_ioc *compared, void **,
			  size_t compared_count, fi_ioc *results, void **, size_t result_count,
			  uint64_t flags)
{
	return post_described(ep, AtomicForm::compare, *message, {compared, compared_count},
			      {results, result_count}, flags);
}

} // namespace

fi_ops_atomic atomic_calls = {
	.size = sizeof(fi_ops_atomic),
	.write = update_plain,
	.writev = update_vector,
	.writemsg = update_described,
	.inject = inject_update,
	.readwrite = fetch_plain,
	.readwritev = fetch_vector,
	.readwritemsg = fetch_described,
	.compwrite = compare_plain,
	.compwritev = compare_vector,
	.compwritemsg = compare_described,
	.writevalid = count_valid<AtomicForm::write>,
	.readwritevalid = count_valid<AtomicForm::fetch>,
	.compwritevalid = count_valid<AtomicForm::compare>,
};

} // namespace srd::fi
