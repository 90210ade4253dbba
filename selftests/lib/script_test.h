/* SPDX-License-Identifier: GPL-2.0 */
/* test.h, with two fixtures in which host a is the scripted peer. No token is in use yet.
 *
 *   scripted	      over IPv4
 *   scripted_each_ip over IPv4, and then over IPv6
 */
#ifndef SELFTESTS_SCRIPT_TEST_H
#define SELFTESTS_SCRIPT_TEST_H

#include "script.h"
#include "test.h"

FIXTURE(scripted) {};

FIXTURE_SETUP(scripted)
{
	script_start(&net, AF_INET);
}

FIXTURE_TEARDOWN(scripted) {}

FIXTURE(scripted_each_ip) {};

FIXTURE_VARIANT(scripted_each_ip) { int family; };

FIXTURE_VARIANT_ADD(scripted_each_ip, v4) { AF_INET };

FIXTURE_VARIANT_ADD(scripted_each_ip, v6) { AF_INET6 };

FIXTURE_SETUP(scripted_each_ip)
{
	script_start(&net, variant->family);
}

FIXTURE_TEARDOWN(scripted_each_ip) {}

/* The outcome in which @word comes @times over, for more than once. */
static inline const char *times_over(const char *word, int times)
{
	static char words[64];

	snprintf(words, sizeof(words), "%s*%d", word, times);
	return words;
}

#endif
