#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Prints the instructions for each message by function, from what "sample" saved of a run."""

import argparse
import bisect
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

MODULE, KERNEL, USERSPACE = "srd.ko", "kernel", "userspace"
FIRST_KERNEL_ADDRESS = 1 << 63
IDLE = {"native_safe_halt", "pv_native_safe_halt", "default_idle"}


class Function(NamedTuple):
    part: str
    name: str
    source: str = ""


class Symbols:
    """The kernel's functions, from /proc/kallsyms."""

    def __init__(self, listing: Path) -> None:
        lines = (line.split() for line in listing.read_text().splitlines())
        self.entries = sorted((int(words[0], 16), words[2], "".join(words[3:])) for words in lines)
        self.starts = [entry[0] for entry in self.entries]

    def find(self, address: int) -> Function:
        if address < FIRST_KERNEL_ADDRESS:
            return Function(USERSPACE, "(all)")
        _, name, module = self.entries[bisect.bisect(self.starts, address) - 1]
        return Function(MODULE, name) if module == "[srd]" else Function(KERNEL, name, module)


def output_of(*command: object, feed: str = "") -> str:
    return subprocess.run(
        list(map(str, command)), input=feed, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def addresses_between(samples: Path, start_ns: int, end_ns: int) -> Counter[int]:
    script = output_of("perf", "script", "--force", "--ns", "--fields", "time,ip", "-i", samples)
    pairs = (line.replace(".", "").split(":") for line in script.splitlines())
    return Counter(int(ip, 16) for time, ip in pairs if start_ns <= int(time) <= end_ns)


def inlined_functions(module: Path, text: int, addresses: list[int]) -> dict[int, Function]:
    """At each address, the innermost function that is the module's, not a kernel header's."""
    offsets = "".join(f"{address - text:#x}\n" for address in addresses if address >= text)
    answer = output_of("addr2line", "-afi", "-j", ".text", "-e", module, feed=offsets)
    found = {}
    for block in f"\n{answer}".split("\n0x")[1:]:
        offset, *frames = block.splitlines()
        for name, place in zip(frames[::2], frames[1::2]):
            _, is_ours, source = os.path.normpath(place.partition(":")[0]).rpartition("/kmod/")
            if is_ours:
                found[text + int(offset, 16)] = Function(MODULE, name, source)
                break
    return found


def count_by_function(result: Path, addresses: Counter[int], module: Path) -> Counter[Function]:
    symbols = Symbols(result.with_suffix(".symbols"))
    functions = {address: symbols.find(address) for address in addresses}
    if ours := [address for address, function in functions.items() if function.part == MODULE]:
        text = int(result.with_suffix(".text").read_text(), 16)
        functions |= inlined_functions(module, text, ours)
    counts: Counter[Function] = Counter()
    for address, count in addresses.items():
        if functions[address].name not in IDLE:
            counts[functions[address]] += count
    return counts


def table(counts: Counter[Function], weight: float) -> tuple[list[str], list[str]]:
    """The lines of the subtotals, and those of the functions."""

    def line(count: int, *words: str) -> str:
        figures = f"{count * weight:12,.0f}  {100 * count / counts.total():5.1f}"
        return f"{figures}  {words[0]:9}  {'  '.join(words[1:])}".rstrip()

    totals = [f"{'Instructions':>12}  {'%':>5}  Part"]
    for part in (MODULE, KERNEL, USERSPACE):
        totals.append(line(sum(n for key, n in counts.items() if key.part == part), part))
    totals.append(line(counts.total(), "all"))
    return totals, [line(count, *function) for function, count in counts.most_common()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path, help="the srd.ko that the guest had")
    parser.add_argument("result", type=Path, help="as in build/profile/batch/srd.1.json")
    parser.add_argument("--top", type=int, default=40, help="functions to print")
    options = parser.parse_args()
    result = options.result
    if not result.stat().st_size:
        sys.exit(f"{result}: the run failed")
    measured = json.loads(result.read_text())["measured"]
    addresses = addresses_between(
        result.with_suffix(".samples"), measured["start_ns"], measured["end_ns"]
    )
    counts = count_by_function(result, addresses, options.module)
    if not counts:
        sys.exit(f"{result}: no sample fell in the measured part")
    weight = int(result.with_suffix(".weight").read_text()) / measured["messages"]
    totals, functions = table(counts, weight)
    head = [
        f"{result.parent.name}, {result.name.partition('.')[0]}: instructions for each of "
        f"{measured['messages']:,} messages, from {counts.total():,} samples",
        "", *totals, "",
    ]
    whole = result.with_suffix(".profile")
    whole.write_text("\n".join([*head, *functions, ""]))
    print("", *head, *functions[: options.top], "", f"Every function is in {whole}", sep="\n")


if __name__ == "__main__":
    main()
