/* SPDX-License-Identifier: GPL-2.0 */
/* SRD's tracepoints, read as text from a tracefs instance of the tests' own. */
#ifndef SELFTESTS_TRACE_H
#define SELFTESTS_TRACE_H

#include "host.h"

/* Selects the records of one host and tracepoint that contain @text, if that is given. */
struct records {
	struct host *host;
	const char *name;
	const char *text;
};

/* Takes a tracepoint's name, or NULL for all. */
void trace_start(const char *name);
void trace_stop(void);

/* The selected record after @previous, or the first, or NULL. A record ends at a newline. */
const char *trace_next(struct records records, const char *previous);
uint64_t trace_number(const char *record, const char *field);
/* An IPv4 address is traced as a mapped one, and returned as a plain one. */
union address trace_address(const char *record, const char *field);
uint64_t trace_sum(struct records records, const char *field);

#define for_each_record(record, records) \
	for (const char *(record) = NULL; ((record) = trace_next(records, record));)

#endif
