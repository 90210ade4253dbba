/* SPDX-License-Identifier: GPL-2.0 */
/* A cgroup for the length of one case. */
#ifndef SELFTESTS_CGROUP_H
#define SELFTESTS_CGROUP_H

/* The folders of the whole hierarchy, and of a new group at its top. */
int cgroup_root(void);
int cgroup_new(void);
/* The group must have no children and no processes. */
void cgroup_remove(void);

/* Moves the process there, and back to where it was. Its sockets stay where they were made. */
void cgroup_enter(int group);
void cgroup_leave(void);

void cgroup_write(int group, const char *file, const char *text);
/* The rest of the line that has @key. */
const char *cgroup_read(int group, const char *file, const char *key);

#endif
