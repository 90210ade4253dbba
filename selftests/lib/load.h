/* SPDX-License-Identifier: GPL-2.0 */
/* Traffic in both directions, from another thread. It fails the test if a message goes astray. */
#ifndef SELFTESTS_LOAD_H
#define SELFTESTS_LOAD_H

#include "network.h"

void load_start(struct network *net);
/* Waits until messages sent after this call have gone there and back. */
void load_advance(void);
void load_stop(void);

#endif
