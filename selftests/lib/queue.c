// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bpf.h"
#include "check.h"
#include "queue.h"
#include "task.h"
#include "wire.h"

#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/pkt_cls.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>

#define UDP_HEADER	8
#define TRIM_ABOVE	500
#define TRIM_TO		64

/* Only with a rate does netem keep the order, so "no limit" is a high one. */
#define UNLIMITED	(30000 * MBIT)

static void set_netem(const struct link *link, struct queue queue)
{
	struct tcmsg head = { .tcm_ifindex = link->index, .tcm_parent = TC_H_ROOT };
	struct tc_netem_qopt netem = { .limit = 100000, .loss = queue.mark ? UINT32_MAX : 0 };
	struct tc_netem_rate rate = { .rate = (queue.rate ?: UNLIMITED) / 8 };
	struct request request;
	struct nlattr *options;

	request_start(&request, RTM_NEWQDISC, NLM_F_CREATE | NLM_F_REPLACE, &head, sizeof(head));
	request_put_string(&request, TCA_KIND, "netem");
	options = request_put(&request, TCA_OPTIONS, &netem, sizeof(netem));
	request_put(&request, TCA_NETEM_LATENCY64, &queue.delay, sizeof(queue.delay));
	request_put(&request, TCA_NETEM_RATE, &rate, sizeof(rate));
	request_put_u32(&request, TCA_NETEM_ECN, queue.mark);
	nest_end(&request, options);
	host_change(link->host, &request);
}

void link_queue(const struct link *link, struct queue queue)
{
	/* netem would treat an aggregate as one packet. */
	link_set(link, IFLA_GSO_MAX_SEGS, 1);
	set_netem(link, queue);
}

/* One late frame, addressed to nobody, holds up all that follow it. */
void link_pause(const struct link *link, struct queue queue, int64_t time)
{
	static const char plug[ETH_ZLEN];
	/* It stays open: closing it waits for RCU, which would outlast a short pause. */
	int fd = host_socket(link->host, AF_PACKET, SOCK_RAW, 0);
	struct sockaddr_ll place = { .sll_family = AF_PACKET, .sll_ifindex = link->index };
	struct queue late = queue;

	late.delay += time;
	set_netem(link, late);
	must(sendto(fd, plug, sizeof(plug), 0, (struct sockaddr *)&place, sizeof(place)));
	set_netem(link, queue);
}

#define LOAD_BYTE(offset)	INSTRUCTION(BPF_LD | BPF_ABS | BPF_B, 0, 0, 0, offset)
/* load() points these jumps at an exit that lets the packet pass. */
#define TO_PASS			INT16_MAX
#define PASS_IF(reg, test, value) INSTRUCTION(BPF_JMP32 | (test) | BPF_K, reg, 0, TO_PASS, value)

/* Registers. The packet's is the one that LOAD_BYTE() expects. */
enum { PACKET = R6, LENGTH };

struct program {
	struct bpf_insn code[64];
	int count;
};

static void emit(struct program *program, struct bpf_insn instruction)
{
	require(program->count < sizeof(program->code) / sizeof(instruction));
	program->code[program->count++] = instruction;
}

static int load(struct program *program)
{
	for (int i = 0; i < program->count; i++)
		if (program->code[i].off == TO_PASS)
			program->code[i].off = program->count - i - 1;
	emit(program, SET(R0, TC_ACT_OK));
	emit(program, EXIT);
	return load_program(BPF_PROG_TYPE_SCHED_CLS, program->code, program->count);
}

static void attach(const struct link *link, struct program *program)
{
	struct tcmsg qdisc = {
		.tcm_ifindex = link->index,
		.tcm_handle = TC_H_MAJ(TC_H_INGRESS),
		.tcm_parent = TC_H_INGRESS,
	};
	struct tcmsg filter = {
		.tcm_ifindex = link->index,
		.tcm_parent = TC_H_MAJ(TC_H_INGRESS),
		.tcm_info = htons(ETH_P_ALL),
	};
	int fd = load(program);
	struct request request;
	struct nlattr *options;

	request_start(&request, RTM_NEWQDISC, NLM_F_CREATE | NLM_F_EXCL, &qdisc, sizeof(qdisc));
	request_put_string(&request, TCA_KIND, "ingress");
	host_change(link->host, &request);

	request_start(&request, RTM_NEWTFILTER, NLM_F_CREATE, &filter, sizeof(filter));
	request_put_string(&request, TCA_KIND, "bpf");
	options = nest_start(&request, TCA_OPTIONS);
	request_put_u32(&request, TCA_BPF_FD, fd);
	request_put_u32(&request, TCA_BPF_FLAGS, TCA_BPF_FLAG_ACT_DIRECT);
	nest_end(&request, options);
	host_change(link->host, &request);
	close(fd);
}

static void emit_chance(struct program *program, int percent)
{
	emit(program, CALL(get_prandom_u32));
	emit(program, PASS_IF(R0, BPF_JGT, (uint64_t)UINT32_MAX * percent / 100));
}

static void emit_drop(struct program *program)
{
	emit(program, SET(R0, TC_ACT_SHOT));
	emit(program, EXIT);
}

void link_lose(const struct link *link, int percent)
{
	struct program program = {};

	emit_chance(&program, percent);
	emit_drop(&program);
	attach(link, &program);
}

static bool is_ipv4(const struct link *link)
{
	return link->address.any.sa_family == AF_INET;
}

static int payload_offset(const struct link *link)
{
	return ETH_HLEN + (is_ipv4(link) ? 20 : 40) + UDP_HEADER;
}

void link_block_grants(const struct link *link)
{
	struct program program = {};

	emit(&program, COPY(PACKET, R1));
	emit(&program, LOAD_BYTE(payload_offset(link) + 1));
	emit(&program, PASS_IF(R0, BPF_JNE, CONTROL));
	/* An ack would be the first extension. */
	emit(&program, LOAD_BYTE(payload_offset(link) + 4));
	emit(&program, PASS_IF(R0, BPF_JNE, CREDIT_EXTENSION));
	emit_drop(&program);
	attach(link, &program);
}

static void emit_store_16(struct program *program, int offset, int value)
{
	emit(program, INSTRUCTION(BPF_ST | BPF_MEM | BPF_H, STACK, 0, -8, htons(value)));
	emit(program, COPY(R1, PACKET));
	emit(program, SET(R2, offset));
	emit(program, COPY(R3, STACK));
	emit(program, ADD(R3, -8));
	emit(program, SET(R4, 2));
	emit(program, SET(R5, 0));
	emit(program, CALL(skb_store_bytes));
}

static void emit_ipv4_length(struct program *program, int length)
{
	emit_store_16(program, ETH_HLEN + 2, length);
	emit(program, COPY(R1, PACKET));
	emit(program, SET(R2, ETH_HLEN + 10));
	emit(program, COPY(R3, LENGTH));
	emit(program, ADD(R3, -ETH_HLEN));
	emit(program, INSTRUCTION(BPF_ALU | BPF_END | BPF_TO_BE, R3, 0, 0, 16));
	emit(program, SET(R4, htons(length)));
	emit(program, SET(R5, 2));
	emit(program, CALL(l3_csum_replace));
}

void link_trim(const struct link *link, int percent)
{
	int kept = payload_offset(link) + TRIM_TO;
	struct program program = {};

	emit(&program, COPY(PACKET, R1));
	emit(&program, INSTRUCTION(BPF_LDX | BPF_MEM | BPF_W, LENGTH, PACKET,
				   offsetof(struct __sk_buff, len)));
	emit(&program, PASS_IF(LENGTH, BPF_JLE, TRIM_ABOVE));
	emit_chance(&program, percent);
	emit(&program, COPY(R1, PACKET));
	emit(&program, SET(R2, kept));
	emit(&program, SET(R3, 0));
	emit(&program, CALL(skb_change_tail));
	if (is_ipv4(link))
		emit_ipv4_length(&program, kept - ETH_HLEN);
	else
		emit_store_16(&program, ETH_HLEN + 4, UDP_HEADER + TRIM_TO);
	attach(link, &program);
}

void stay_on_one_cpu(void)
{
	move_to_cpu(must(sched_getcpu()));
}
