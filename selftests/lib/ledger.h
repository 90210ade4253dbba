/* SPDX-License-Identifier: GPL-2.0 */
/* Follows each message, and fails the test when one breaks its mode's promise. Thread-safe. */
#ifndef SELFTESTS_LEDGER_H
#define SELFTESTS_LEDGER_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/srd.h>

#define MODES		(SRD_UNRELIABLE + 1)
#define MOST_ERRORS	256

/* One for each sending socket. */
struct stream {
	int last_sent, last_arrived;	/* ordered messages; 0 for none */
	int newest_arrived[MODES];
};

struct posting {
	struct stream *stream;
	int size;
	int mode;
	bool wants_receipt;
	bool has_deadline;
};

/* Messages that send() accepted, by their fate. One that arrived may be reported too. */
struct balance {
	long accepted, arrived, reported, unreliable_lost;
	long reported_as[MOST_ERRORS];
};

/* Call before sending. Returns the message's number, which is its cookie too. Numbers rise. */
int ledger_post(struct posting posting);
int ledger_last_number(void);
void ledger_refused(int number, int error);
void ledger_arrived(int number, int size, bool gap);
void ledger_reported(int number, int error);
void ledger_receipted(int number);
/* Has a message above @number arrived in every mode? */
bool ledger_has_passed(const struct stream *stream, int number);

struct balance ledger_balance(void);
/* Call once all is finished and read. Accounts for every message since the last audit. */
void ledger_audit(void);

#endif
