// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "check.h"
#include "control.h"
#include "machine.h"

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		fail("writing %s to %s: %s", text, path, strerror(errno));
	close(fd);
}

unsigned long read_number(const char *path)
{
	int fd = open(path, O_RDONLY);
	char text[32] = "";

	if (fd < 0 || read(fd, text, sizeof(text) - 1) <= 0)
		fail("reading %s: %s", path, strerror(errno));
	close(fd);
	return strtoul(text, NULL, 0);
}

bool linux_is_at_least(const char *version)
{
	struct utsname system;

	must(uname(&system));
	return strverscmp(system.release, version) >= 0;
}

bool module_loaded(void)
{
	return !access("/sys/module/srd", F_OK);
}

int module_unload(void)
{
	return result(syscall(SYS_delete_module, "srd", O_NONBLOCK));
}

bool module_load(const char *parameters)
{
	const char *path = getenv("SRD_MODULE");
	char command[128];
	int fd, error;

	if (!path) {
		snprintf(command, sizeof(command), "modprobe -q srd %s", parameters);
		return !system(command);
	}
	fd = must(open(path, O_RDONLY));
	error = syscall(SYS_finit_module, fd, parameters, 0);
	close(fd);
	return !error;
}

void module_save_parameters(char *parameters, size_t size)
{
	snprintf(parameters, size, "family=%d udp_port=%d", module_parameter("family"),
		 module_parameter("udp_port"));
}

int module_users(void)
{
	return read_number("/sys/module/srd/refcnt");
}

void second_cpu_set_online(bool online)
{
	write_file("/sys/devices/system/cpu/cpu1/online", online ? "1" : "0");
}
