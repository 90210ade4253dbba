/* SPDX-License-Identifier: GPL-2.0 */
/* What every test includes: the harness, the library and two fixtures that set up "net".
 *
 *   direct	 two hosts on one link, over IPv4
 *   each_ip	 the same, once over IPv4 and once over IPv6
 *
 * Each case is a process of its own, whose exit takes its sockets and hosts with it.
 */
#ifndef SELFTESTS_TEST_H
#define SELFTESTS_TEST_H

#include <kselftest_harness.h>

#include "check.h"
#include "control.h"
#include "message.h"
#include "network.h"
#include "socket.h"
#include "task.h"

/* Longer than DEADLINE, so that a failure names what it waited for. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 120

static struct network net;

FIXTURE(direct) {};

FIXTURE_SETUP(direct)
{
	network_direct(&net, AF_INET);
}

FIXTURE_TEARDOWN(direct) {}

FIXTURE(each_ip) {};

FIXTURE_VARIANT(each_ip) { int family; };

FIXTURE_VARIANT_ADD(each_ip, v4) { AF_INET };

FIXTURE_VARIANT_ADD(each_ip, v6) { AF_INET6 };

FIXTURE_SETUP(each_ip)
{
	network_direct(&net, variant->family);
}

FIXTURE_TEARDOWN(each_ip) {}

#endif
