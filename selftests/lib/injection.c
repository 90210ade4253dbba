// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "check.h"
#include "control.h"
#include "injection.h"
#include "machine.h"

#define DEBUGFS		"/sys/kernel/debug/"
#define FAIL_NTH	"/proc/thread-self/fail-nth"
#define SLAB		"failslab"
#define PAGES		"fail_page_alloc"
#define COPIES		"fail_usercopy"
/* Wherever the module is loaded next lies within this of where it is, and the kernel does not. */
#define MODULE_AREA	(256UL * MIB)

static void set_knob(const char *injector, const char *name, long value)
{
	char path[128], text[32];

	snprintf(path, sizeof(path), DEBUGFS "%s/%s", injector, name);
	snprintf(text, sizeof(text), value == -1 ? "%ld" : "%lu", value);
	write_file(path, text);
}

bool injection_available(void)
{
	return !access(DEBUGFS SLAB "/require-start", F_OK);
}

void injection_aim(enum reach reach)
{
	static const char * const injectors[] = { SLAB, PAGES, COPIES };
	unsigned long text = read_number("/sys/module/srd/sections/.text");

	for (int i = 0; i < sizeof(injectors) / sizeof(*injectors); i++) {
		set_knob(injectors[i], "verbose", 0);
		set_knob(injectors[i], "stacktrace-depth", reach);
		set_knob(injectors[i], "require-start", text - MODULE_AREA);
		set_knob(injectors[i], "require-end", text + MODULE_AREA);
	}
	set_knob(SLAB, "ignore-gfp-wait", false);
	set_knob(PAGES, "ignore-gfp-wait", false);
	set_knob(PAGES, "min-order", 0);
}

void injection_stop(void)
{
	set_knob(SLAB, "probability", 0);
	set_knob(PAGES, "probability", 0);
}

void fail_in_thread(int nth)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", nth);
	write_file(FAIL_NTH, text);
}

bool failed_in_thread(void)
{
	bool failed = !read_number(FAIL_NTH);

	fail_in_thread(0);
	return failed;
}

static void arm(const char *injector, int percent, int interval, int times)
{
	set_knob(injector, "interval", interval);
	set_knob(injector, "times", times);
	set_knob(injector, "probability", percent);
}

static bool slab_failure_is_due(void)
{
	return read_number(DEBUGFS SLAB "/times");
}

/*
 * The kernel fails an allocation when its count of them is a multiple of the
 * interval. That count cannot be reset, but it stops at the last failure. So
 * one failure is spent on a socket, and the next comes @nth allocations later.
 */
void fail_anywhere(struct host *host, int nth)
{
	int family = module_parameter("family"), fd;

	arm(SLAB, 100, nth, 1);
	host_enter(host);
	for (int tries = 0; slab_failure_is_due(); tries++) {
		require(tries <= nth);
		fd = socket(family, SOCK_DGRAM, 0);
		if (fd >= 0)
			close(fd);
	}
	host_enter(host_initial());
	set_knob(SLAB, "times", 1);
}

bool failed_anywhere(void)
{
	set_knob(SLAB, "probability", 0);
	return !slab_failure_is_due();
}

void fail_at_random(int slab_percent, int page_percent)
{
	arm(SLAB, slab_percent, 1, -1);
	arm(PAGES, page_percent, 1, -1);
}
