/* SPDX-License-Identifier: GPL-2.0 */
/* Calls made in another thread, for tests that block. */
#ifndef SELFTESTS_TASK_H
#define SELFTESTS_TASK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct task {
	long (*function)(long argument);
	pthread_t thread;
	atomic_int id;
	atomic_bool done;
	long argument;
	long value;
};

struct task *task_start(long (*function)(long argument), long argument);
/* Starts the task, and waits until it sleeps. Fails the test if it returns instead. */
struct task *task_start_blocked(long (*function)(long argument), long argument);
void task_wait_blocked(struct task *task);
/* Sends a signal whose handler has these sigaction flags, and waits until that has run. */
void task_interrupt(struct task *task, int flags);
/* Waits for the function's value. */
long task_finish(struct task *task);

/* The calling thread stays there. */
void move_to_cpu(int cpu);
/* While @on, the caller keeps its CPU, and the kernel's workers there wait for up to a second. */
void hog_cpu(bool on);

/* Waits for a forked child, and tells whether it exited with 0. */
bool child_succeeds(pid_t child);
/* The others stay, because the library needs them to enter namespaces. */
void drop_capability(int capability);

#endif
