# SPDX-License-Identifier: GPL-2.0
"""TAP for tests written in Python. A case is a function, and fails by raising."""

import sys
import traceback
from collections.abc import Callable, Sequence
from typing import NoReturn


def equal(seen: object, expected: object, what: str = "") -> None:
    if seen != expected:
        raise AssertionError(f"{what}\n  saw      {seen!r}\n  expected {expected!r}")


def run(cases: Sequence[Callable[[], None]]) -> NoReturn:
    failed = False
    print(f"TAP version 13\n1..{len(cases)}", flush=True)
    for number, case in enumerate(cases, 1):
        verdict = "ok"
        try:
            case()
        except Exception:
            for line in traceback.format_exc().splitlines():
                print("#", line)
            verdict, failed = "not ok", True
        print(verdict, number, case.__name__, flush=True)
    sys.exit(failed)
