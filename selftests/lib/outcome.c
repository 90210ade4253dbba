// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "check.h"
#include "control.h"
#include "message.h"
#include "outcome.h"
#include "socket.h"

#include <linux/errqueue.h>
#include <linux/srd_netlink.h>

#define MOST_CAUSES	128

static struct cause {
	char name[32];
	int64_t value;
	int64_t told;
} causes[MOST_CAUSES];
static int cause_count, netlink;

static char line[4 * KIB];
static FILE *words;

void outcome_start(void)
{
	if (words)
		fclose(words);
	line[0] = '\0';
	words = fmemopen(line, sizeof(line), "w");
	require(words);
}

void outcome_say(int times, const char *format, ...)
{
	va_list arguments;

	if (!times)
		return;
	if (line[0])
		fputc(' ', words);
	va_start(arguments, format);
	vfprintf(words, format, arguments);
	va_end(arguments);
	if (times != 1)
		fprintf(words, "*%d", times);
	require(!fflush(words));
}

static void tell_message(int fd)
{
	struct ancillary extra;
	int number;

	if (!next_size(fd)) {
		require(must(recv(fd, &number, sizeof(number), MSG_DONTWAIT)) == 0);
		outcome_say(1, "got:empty");
		return;
	}
	number = receive_with(fd, &extra).number;
	outcome_say(1, "got:%u%s", number,
		    ancillary_find(&extra, SOL_SRD, SRD_GAP, &(size_t){ 0 }) ? "+gap" : "");
}

static void tell_report(int fd)
{
	struct ancillary extra;
	struct msghdr header = {
		.msg_control = extra.items,
		.msg_controllen = sizeof(extra.items),
	};
	struct sock_extended_err error;
	const uint64_t *cookies;
	size_t size;

	must(recvmsg(fd, &header, MSG_ERRQUEUE));
	extra.size = header.msg_controllen;
	require(ancillary_get(&extra, SOL_SRD, SRD_RECVERR, &error, sizeof(error)));
	cookies = ancillary_find(&extra, SOL_SRD, error.ee_errno ? SRD_COOKIE : SRD_RECEIPT, &size);
	require(cookies);
	for (int i = 0; i < size / sizeof(*cookies); i++)
		outcome_say(1, "%s:%lu", error.ee_errno ? strerrorname_np(error.ee_errno) : "done",
			    cookies[i]);
}

const char *outcome_of_socket(int fd)
{
	while (events(fd) & POLLIN)
		tell_message(fd);
	while (events(fd) & POLLERR)
		tell_report(fd);
	return line;
}

static struct cause *cause_named(const char *name)
{
	for (int i = 0; i < cause_count; i++)
		if (!strcmp(causes[i].name, name))
			return &causes[i];
	require(cause_count < MOST_CAUSES);
	snprintf(causes[cause_count].name, sizeof(causes->name), "%s", name);
	return &causes[cause_count++];
}

static void note_cause(const struct nlmsghdr *reply, void *unused)
{
	if (attribute(reply, SRD_A_STAT_DROP))
		cause_named(attribute(reply, SRD_A_STAT_NAME))->value =
			number_in(reply, SRD_A_STAT_VALUE);
}

static void read_causes(void)
{
	struct request request;

	start_command(&request, SRD_CMD_STATS_GET, NLM_F_DUMP);
	require(send_command_on(netlink, &request, note_cause, NULL) == 0);
}

static int by_name(const void *first, const void *second)
{
	return strcmp(((const struct cause *)first)->name, ((const struct cause *)second)->name);
}

void outcome_watch(struct host *host)
{
	netlink = command_socket(host);
	read_causes();
	qsort(causes, cause_count, sizeof(*causes), by_name);
	for (int i = 0; i < cause_count; i++)
		causes[i].told = causes[i].value;
}

void outcome_excuse(const char *name)
{
	cause_named(name)->told++;
}

const char *outcome_of_drops(void)
{
	read_causes();
	for (int i = 0; i < cause_count; i++) {
		outcome_say(causes[i].value - causes[i].told, "%s", causes[i].name);
		causes[i].told = causes[i].value;
	}
	return line;
}
