// SPDX-License-Identifier: GPL-2.0
// Checks MPI's results, for four ranks or more. Rank 0 prints a line for each part that passes.
//
//   srd-mpi-check [ROUNDS]
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace {

using Values = std::vector<int>;

// In elements: within an inject, and several chunks of a rendezvous.
constexpr int short_length = 10, long_length = 20000;
int rank, ranks;

void expect(bool holds, const char *what)
{
	if (holds)
		return;
	std::fprintf(stderr, "rank %d: wrong: %s\n", rank, what);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

Values series(int seed, int length)
{
	Values values(length);

	std::iota(values.begin(), values.end(), seed * 100003);
	return values;
}

void collectives()
{
	for (const int length : {short_length, long_length}) {
		auto values = series(rank, length);
		Values sums(length), all(length * ranks);

		MPI_Allreduce(values.data(), sums.data(), length, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
		for (int i = 0; i < length; i++)
			expect(sums[i] == ranks * (ranks - 1) / 2 * 100003 + ranks * i,
			       "allreduce");
		MPI_Bcast(values.data(), length, MPI_INT, 1, MPI_COMM_WORLD);
		expect(values == series(1, length), "broadcast");
		values = series(rank, length * ranks);
		MPI_Alltoall(values.data(), length, MPI_INT, all.data(), length, MPI_INT,
			     MPI_COMM_WORLD);
		for (int i = 0; i < length * ranks; i++)
			expect(all[i] == i / length * 100003 + rank * length + i % length,
			       "all to all");
	}
}

// Rank 0 takes messages from anyone, and each sender's must come in the order of their tags.
void wildcards()
{
	constexpr int count = 12, probed = 8;
	const auto length_of = [](int tag) { return tag % 6 == 1 ? long_length : short_length; };
	Values next(ranks);

	for (int tag = 0; tag < count && rank != 0; tag++)
		(tag >= probed ? MPI_Ssend : MPI_Send)(series(rank + tag, length_of(tag)).data(),
						       length_of(tag), MPI_INT, 0, tag,
						       MPI_COMM_WORLD);
	for (int i = 0; i < count * (ranks - 1) && rank == 0; i++) {
		Values values(long_length);
		MPI_Message message;
		MPI_Status status;
		int length = 0;

		// Open MPI 4.1's OFI layer never answers an MPI_Ssend that MPI_Mrecv took.
		if (i >= probed) {
			MPI_Recv(values.data(), long_length, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
				 MPI_COMM_WORLD, &status);
		} else {
			MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, &status);
			MPI_Mrecv(values.data(), long_length, MPI_INT, &message, MPI_STATUS_IGNORE);
		}
		MPI_Get_count(&status, MPI_INT, &length);
		values.resize(length);
		expect(status.MPI_TAG == next[status.MPI_SOURCE]++, "the order of messages");
		expect(values == series(status.MPI_SOURCE + status.MPI_TAG,
					length_of(status.MPI_TAG)),
		       "a message");
	}
}

void cancellation()
{
	MPI_Request request;
	MPI_Status status;
	int value = 0, cancelled = 0;

	MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 999, MPI_COMM_WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, &status);
	MPI_Test_cancelled(&status, &cancelled);
	expect(cancelled != 0, "cancel");
}

// More than the provider's credit goes unreceived until a later message has got through.
void unexpected()
{
	constexpr int count = 300, length = 1024;
	std::vector<MPI_Request> requests(rank == 1 ? count : 0);
	auto values = series(7, count + length);

	for (int i = 0; i < count && rank == 1; i++)
		MPI_Isend(&values[i], length, MPI_INT, 0, 1, MPI_COMM_WORLD, &requests[i]);
	MPI_Barrier(MPI_COMM_WORLD);
	for (int i = 0; i < count && rank == 0; i++) {
		MPI_Recv(values.data(), length, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		expect(values[0] == 7 * 100003 + i && values[length - 1] == values[0] + length - 1,
		       "an unexpected message");
	}
	MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

void put_and_get()
{
	const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
	const auto mine = series(rank, long_length);
	Values exposed(long_length), fetched(long_length);
	MPI_Win window;

	MPI_Win_create(exposed.data(), long_length * sizeof(int), sizeof(int), MPI_INFO_NULL,
		       MPI_COMM_WORLD, &window);
	MPI_Win_fence(0, window);
	MPI_Put(mine.data(), long_length, MPI_INT, next, 0, long_length, MPI_INT, window);
	MPI_Win_fence(0, window);
	expect(exposed == series(previous, long_length), "put");
	MPI_Get(fetched.data(), long_length, MPI_INT, next, 0, long_length, MPI_INT, window);
	MPI_Win_fence(0, window);
	expect(fetched == mine, "get");
	MPI_Win_free(&window);
}

// Everybody draws tickets from rank 0, and tries to be the one who swaps its second cell.
void atomics()
{
	constexpr long draws = 5, one = 1, zero = 0;
	const long name = rank + 1, tickets = draws * ranks;
	long cells[2] = {}, mine[2] = {}, all[2] = {}, old = 0;
	MPI_Win window;

	MPI_Win_create(cells, sizeof(cells), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
	MPI_Win_lock_all(0, window);
	for (int i = 0; i < draws; i++) {
		MPI_Fetch_and_op(&one, &old, MPI_LONG, 0, 0, MPI_SUM, window);
		MPI_Win_flush(0, window);
		mine[0] += old;
	}
	// Open MPI 4.1's OFI layer crashes if a rank does this to its own window.
	if (rank != 0)
		MPI_Compare_and_swap(&name, &zero, &old, MPI_LONG, 0, 1, window);
	MPI_Win_unlock_all(window);
	mine[1] = rank != 0 && old == 0;
	MPI_Allreduce(mine, all, 2, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	MPI_Win_free(&window);
	expect(all[0] == tickets * (tickets - 1) / 2, "fetch and add");
	expect(all[1] == 1, "compare and swap");
	expect(rank != 0 || cells[0] == tickets, "the count of tickets");
}

} // namespace

int main(int argc, char **argv)
{
	const struct {
		const char *name;
		void (*run)();
	} parts[] = {{"collectives", collectives},   {"wildcards", wildcards},
		     {"cancellation", cancellation}, {"unexpected", unexpected},
		     {"put and get", put_and_get},   {"atomics", atomics}};
	const int rounds = argc > 1 ? std::atoi(argv[1]) : 1;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	expect(ranks >= 4 && rounds >= 1, "this takes four ranks or more, and a number of rounds");
	for (int round = 1; round <= rounds; round++) {
		for (const auto &[name, run] : parts) {
			run();
			MPI_Barrier(MPI_COMM_WORLD);
			if (rank == 0)
				std::printf("round %d: %s passed\n", round, name);
			std::fflush(stdout);
		}
	}
	return MPI_Finalize();
}
