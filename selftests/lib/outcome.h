/* SPDX-License-Identifier: GPL-2.0 */
/* What happened on a host, as one line of words that a case can compare. See script.h. */
#ifndef SELFTESTS_OUTCOME_H
#define SELFTESTS_OUTCOME_H

#include "host.h"

/* Drops on this host count from now. */
void outcome_watch(struct host *host);
/* One drop under this counter is not to be told. */
void outcome_excuse(const char *name);

void outcome_start(void);
/* Adds a word, unless @times is 0. */
void outcome_say(int times, const char *format, ...);
/* These add words and return the line. The first empties the socket's two queues. */
const char *outcome_of_socket(int fd);
const char *outcome_of_drops(void);

#endif
