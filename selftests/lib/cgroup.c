// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "check.h"

static char name[32], home[512];

int cgroup_root(void)
{
	static int root = -1;

	if (root < 0) {
		int context = must(fsopen("cgroup2", 0));

		must(fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0));
		root = must(fsmount(context, 0, 0));
	}
	return root;
}

int cgroup_new(void)
{
	snprintf(name, sizeof(name), "srd-test-%d", getpid());
	must(mkdirat(cgroup_root(), name, 0700));
	return must(openat(cgroup_root(), name, O_DIRECTORY));
}

void cgroup_remove(void)
{
	must(unlinkat(cgroup_root(), name, AT_REMOVEDIR));
}

void cgroup_enter(int group)
{
	snprintf(home, sizeof(home), "./%s/cgroup.procs",
		 cgroup_read(AT_FDCWD, "/proc/self/cgroup", "0::"));
	cgroup_write(group, "cgroup.procs", "0");
}

void cgroup_leave(void)
{
	cgroup_write(cgroup_root(), home, "0");
}

void cgroup_write(int group, const char *file, const char *text)
{
	int fd = must(openat(group, file, O_WRONLY));

	must(write(fd, text, strlen(text)));
	close(fd);
}

const char *cgroup_read(int group, const char *file, const char *key)
{
	int fd = must(openat(group, file, O_RDONLY));
	static char text[4096];
	char *found;

	text[must(read(fd, text, sizeof(text) - 1))] = 0;
	close(fd);
	found = strstr(text, key);
	require(found);
	found += strlen(key);
	found[strcspn(found, "\n")] = 0;
	return found;
}
