// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "task.h"

#include <linux/capability.h>

static atomic_bool signal_handled;

static void *task_run(void *context)
{
	struct task *task = context;

	task->id = gettid();
	task->value = task->function(task->argument);
	task->done = true;
	return NULL;
}

struct task *task_start(long (*function)(long argument), long argument)
{
	struct task *task = calloc(1, sizeof(*task));

	require(task);
	task->function = function;
	task->argument = argument;
	require(pthread_create(&task->thread, NULL, task_run, task) == 0);
	return task;
}

static bool task_sleeps(struct task *task)
{
	char path[64], status[256] = "";
	bool sleeps;
	int fd;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", task->id);
	fd = open(path, O_RDONLY);
	sleeps = read(fd, status, sizeof(status) - 1) > 0 && strstr(status, ") S ");
	close(fd);
	if (task->done)
		fail("the call returned %ld instead of blocking", task->value);
	return sleeps;
}

void task_wait_blocked(struct task *task)
{
	wait_until(task_sleeps(task));
}

struct task *task_start_blocked(long (*function)(long argument), long argument)
{
	struct task *task = task_start(function, argument);

	task_wait_blocked(task);
	return task;
}

static void note_signal(int number)
{
	signal_handled = true;
}

void task_interrupt(struct task *task, int flags)
{
	struct sigaction action = { .sa_handler = note_signal, .sa_flags = flags };

	signal_handled = false;
	must(sigaction(SIGUSR1, &action, NULL));
	require(pthread_kill(task->thread, SIGUSR1) == 0);
	wait_until(signal_handled);
}

long task_finish(struct task *task)
{
	long value;

	wait_until(task->done);
	pthread_join(task->thread, NULL);
	value = task->value;
	free(task);
	return value;
}

void move_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus));
}

bool child_succeeds(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0));
	return status == 0;
}

void hog_cpu(bool on)
{
	struct sched_param priority = { .sched_priority = on };

	move_to_cpu(must(sched_getcpu()));
	must(sched_setscheduler(0, on ? SCHED_FIFO : SCHED_OTHER, &priority));
}

void drop_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	must(syscall(SYS_capget, &header, sets));
	sets[CAP_TO_INDEX(capability)].effective &= ~CAP_TO_MASK(capability);
	must(syscall(SYS_capset, &header, sets));
}
