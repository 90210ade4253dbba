# SPDX-License-Identifier: GPL-2.0
"""Finds the commands that a page of the manual shows."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

PROMPT = re.compile(r"(?:\[(?P<host>[ab])\])?(?P<sign>[$#]) (?P<text>.*)")
FENCE = re.compile(r"^```(?P<language>\w+)\n(?P<body>(?:.*\n)*?)```$", re.MULTILINE)
DIRECTIVE = re.compile(
    r"^(?P<indent> *)\.\. (?:lab: (?P<hidden>.+)|code(?:-block)?:: *(?P<language>\S*)\n"
    r"(?P<options>(?:(?P=indent) +:.*\n)*)(?P<body>(?:(?P=indent)[ \t].*\n|\n)*))",
    re.MULTILINE)


@dataclass
class Command:
    text: str
    host: str = "a"
    fails: bool = False
    interrupted: bool = False
    errors: list[str] = field(default_factory=list)


@dataclass
class Block:
    """A console block, after the files and hidden commands since the one before."""

    line: int = 0
    files: dict[str, str] = field(default_factory=dict)
    commands: list[Command] = field(default_factory=list)


def read_session(text: str, where: str) -> list[Command]:
    lines = iter(text.splitlines())
    commands: list[Command] = []
    signs = "$#" if re.match(r"(\[[ab]\])?# ", text) else "$"
    for line in lines:
        if (prompt := PROMPT.fullmatch(line)) and prompt["sign"] in signs:
            command = Command(prompt["text"], prompt["host"] or "a")
            while command.text.endswith("\\"):
                command.text += "\n" + next(lines)
            # A comment at the end of the line would hide an "&".
            command.text = re.sub(r"&\s+#.*$", "&", command.text).strip()
            commands.append(command)
        elif not commands:
            raise SystemExit(f"{where}: a console block must start with a prompt")
        elif line == "^C":
            commands[-1].interrupted = True
        elif line.startswith("srdctl: "):
            commands[-1].fails = True
            commands[-1].errors.append(line)
    return commands


def read_blocks(path: Path) -> Iterator[Block]:
    text = path.read_text()
    block = Block()
    for match in (FENCE if path.suffix == ".md" else DIRECTIVE).finditer(text):
        parts = match.groupdict("")
        if parts.get("hidden"):
            block.commands.append(Command(parts["hidden"].strip()))
            continue
        options = dict(re.findall(r":([\w-]+): *(.*)", parts.get("options", "")))
        classes = options.get("class", "").split()
        body = textwrap.dedent(parts["body"]).strip("\n") + "\n"
        if parts["language"] != "console":
            if re.fullmatch(r"\S+", options.get("caption", "")):
                block.files[options["caption"]] = body
        elif "not-run" not in classes:
            block.line = text.count("\n", 0, match.start()) + 1
            block.commands += read_session(body, f"{path.name}:{block.line}")
            block.commands[-1].fails |= "fails" in classes
            yield block
            block = Block()


def read_page(path: Path) -> list[Block]:
    return list(read_blocks(path))
