/* SPDX-License-Identifier: GPL-2.0 */
/* What belongs to the whole machine. A test that changes it puts it back in a parent's teardown. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

/* For the small files of /proc and /sys. */
void write_file(const char *path, const char *text);
unsigned long read_number(const char *path);

bool linux_is_at_least(const char *version);

bool module_loaded(void);
/* Returns 0 or minus the error. */
int module_unload(void);
/* Loads the file that $SRD_MODULE names, or else uses modprobe. */
bool module_load(const char *parameters);
/* Those of the loaded module, as module_load() takes them. */
void module_save_parameters(char *parameters, size_t size);
int module_users(void);

void second_cpu_set_online(bool online);

#endif
