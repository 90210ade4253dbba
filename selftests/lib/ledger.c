// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "ledger.h"

struct entry {
	struct posting terms;
	int previous;		/* in its ordered stream */
	int arrivals;
	int error;		/* of its report */
	bool refused;
	bool receipted;
};

static const char * const mode_names[] = { "unordered", "ordered", "idempotent", "unreliable" };

/* Guards all below, and the streams. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;
static int first_number = 1, count, capacity;
static struct balance balance;

static void insist(const struct entry *entry, bool condition, const char *otherwise)
{
	if (!condition)
		fail("%s message %ld, of %d bytes, %s (arrivals: %d, report: %s)",
		     mode_names[entry->terms.mode], first_number + (entry - entries),
		     entry->terms.size, otherwise, entry->arrivals,
		     entry->error ? strerrorname_np(entry->error) : "none");
}

static struct entry *lock_entry(int number)
{
	pthread_mutex_lock(&lock);
	if (number < first_number || number >= first_number + count)
		fail("message %d was never sent", number);
	return &entries[number - first_number];
}

int ledger_post(struct posting posting)
{
	int number;

	pthread_mutex_lock(&lock);
	if (count == capacity) {
		capacity = 2 * capacity + 1024;
		entries = reallocarray(entries, capacity, sizeof(*entries));
		require(entries);
	}
	number = first_number + count;
	entries[count++] = (struct entry){ posting, posting.stream->last_sent };
	if (posting.mode == SRD_ORDERED)
		posting.stream->last_sent = number;
	balance.accepted++;
	pthread_mutex_unlock(&lock);
	return number;
}

int ledger_last_number(void)
{
	int number;

	pthread_mutex_lock(&lock);
	number = first_number + count - 1;
	pthread_mutex_unlock(&lock);
	return number;
}

static bool fits_one_packet_at_most(const struct entry *entry)
{
	return entry->terms.mode == SRD_IDEMPOTENT || entry->terms.mode == SRD_UNRELIABLE;
}

void ledger_refused(int number, int error)
{
	struct entry *entry = lock_entry(number);

	if (error != EAGAIN && error != ENOMEM && error != ENOBUFS && error != ENETUNREACH &&
	    error != EADDRNOTAVAIL && (error != EMSGSIZE || !fits_one_packet_at_most(entry)))
		fail("sending message %d: %s", number, strerror(error));
	entry->refused = true;
	entry->terms.stream->last_sent = entry->previous;
	balance.accepted--;
	pthread_mutex_unlock(&lock);
}

void ledger_arrived(int number, int size, bool gap)
{
	struct entry *entry = lock_entry(number);
	struct stream *stream = entry->terms.stream;
	int mode = entry->terms.mode;

	balance.arrived += !entry->arrivals++;
	insist(entry, size == entry->terms.size, "changed its size");
	insist(entry, entry->arrivals == 1 || fits_one_packet_at_most(entry), "arrived twice");
	insist(entry, !gap || mode == SRD_ORDERED, "told of a gap");
	if (mode == SRD_ORDERED) {
		insist(entry, number > stream->last_arrived, "arrived after a later one");
		insist(entry, gap || entry->previous == stream->last_arrived, "hid a gap");
		stream->last_arrived = number;
	}
	if (number > stream->newest_arrived[mode])
		stream->newest_arrived[mode] = number;
	pthread_mutex_unlock(&lock);
}

static bool may_fail_with(const struct entry *entry, int error)
{
	switch (error) {
	case ECANCELED:
	case ECONNREFUSED:
	case ECONNRESET:
	case ETIMEDOUT:
	case EKEYREJECTED:	/* a timeout, while only one host has the newest key */
		return true;
	case ETIME:
		return entry->terms.has_deadline;
	case EMSGSIZE:
		return fits_one_packet_at_most(entry);
	default:
		return false;
	}
}

void ledger_reported(int number, int error)
{
	struct entry *entry = lock_entry(number);

	insist(entry, !entry->error && !entry->receipted, "was finished twice");
	entry->error = error;
	insist(entry, entry->terms.mode != SRD_UNRELIABLE, "was reported");
	insist(entry, may_fail_with(entry, error), "failed for no cause that it could have");
	balance.reported++;
	balance.reported_as[error]++;
	pthread_mutex_unlock(&lock);
}

void ledger_receipted(int number)
{
	struct entry *entry = lock_entry(number);

	insist(entry, entry->terms.wants_receipt, "got a receipt unasked");
	insist(entry, !entry->error && !entry->receipted, "was finished twice");
	entry->receipted = true;
	pthread_mutex_unlock(&lock);
}

bool ledger_has_passed(const struct stream *stream, int number)
{
	bool passed = true;

	pthread_mutex_lock(&lock);
	for (int mode = 0; mode < MODES; mode++)
		passed &= stream->newest_arrived[mode] > number;
	pthread_mutex_unlock(&lock);
	return passed;
}

struct balance ledger_balance(void)
{
	struct balance copy;

	pthread_mutex_lock(&lock);
	copy = balance;
	pthread_mutex_unlock(&lock);
	return copy;
}

static void audit(const struct entry *entry)
{
	if (entry->refused) {
		insist(entry, !entry->arrivals && !entry->error && !entry->receipted,
		       "went on its way though send() refused it");
	} else if (entry->terms.mode == SRD_UNRELIABLE) {
		balance.unreliable_lost += !entry->arrivals;
	} else if (!entry->error) {
		insist(entry, entry->arrivals, "was lost without a report");
		insist(entry, entry->receipted == entry->terms.wants_receipt, "got no receipt");
	}
}

void ledger_audit(void)
{
	pthread_mutex_lock(&lock);
	for (int i = 0; i < count; i++)
		audit(&entries[i]);
	first_number += count;
	count = 0;
	pthread_mutex_unlock(&lock);
}
