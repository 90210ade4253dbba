/* SPDX-License-Identifier: GPL-2.0 */
/* BPF programs, written instruction by instruction. */
#ifndef SELFTESTS_BPF_H
#define SELFTESTS_BPF_H

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

#include <linux/bpf.h>

#define INSTRUCTION(...)	((struct bpf_insn){ __VA_ARGS__ })
#define SET(to, value)		INSTRUCTION(BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value)
#define COPY(to, from)		INSTRUCTION(BPF_ALU64 | BPF_MOV | BPF_X, to, from)
#define ADD(to, value)		INSTRUCTION(BPF_ALU64 | BPF_ADD | BPF_K, to, 0, 0, value)
#define CALL(name)		INSTRUCTION(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##name)
#define EXIT			INSTRUCTION(BPF_JMP | BPF_EXIT)

enum { R0, R1, R2, R3, R4, R5, R6, R7, STACK = 10 };

static inline int load_program_for(enum bpf_prog_type type, enum bpf_attach_type hook,
				   const struct bpf_insn *code, int count)
{
	union bpf_attr attributes = {};

	attributes.prog_type = type;
	attributes.expected_attach_type = hook;
	attributes.insns = (uintptr_t)code;
	attributes.insn_cnt = count;
	attributes.license = (uintptr_t)"GPL";
	return must(syscall(SYS_bpf, BPF_PROG_LOAD, &attributes, sizeof(attributes)));
}

static inline int load_program(enum bpf_prog_type type, const struct bpf_insn *code, int count)
{
	return load_program_for(type, 0, code, count);
}

#endif
