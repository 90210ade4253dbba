#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What mpirun uses for ssh: runs a command on a host of cluster.sh, under that host's name.
#   cluster-shell.sh HOST COMMAND...
host=$1
shift
exec nsenter --net="/run/netns/$NS_PREFIX$host" unshare --uts \
	sh -c "echo $host >/proc/sys/kernel/hostname; $*"
