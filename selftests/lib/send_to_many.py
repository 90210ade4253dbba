#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Sends an empty message to each of COUNT addresses from FIRST on, and so makes as many peers."""

import ipaddress
import socket
import sys
from pathlib import Path

first, count = ipaddress.ip_address(sys.argv[1]), int(sys.argv[2])
family = int(Path("/sys/module/srd/parameters/family").read_text(encoding="ascii"))
with socket.socket(family, socket.SOCK_DGRAM) as sender:
    # Python chooses the form of an address by the family that it is told of.
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM, 0, sender.detach()) as as_inet:
        for index in range(count):
            as_inet.sendto(b"", (str(first + index), 9))
