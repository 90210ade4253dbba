#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# srdctl's help, exit statuses and output errors, and its completion.
# shellcheck disable=SC2317 # The cases are called by name.
# shellcheck source=lib/test.sh
source "${0%/*}/lib/test.sh"

# An installed collection has no source tree around it.
completion=${0%/*}/../tools/completion/srdctl
[ -e "$completion" ] || completion=$(command -v srdctl)
[[ $completion = */completion/* ]] || completion=${completion%/*/*}/share/bash-completion/completions/srdctl

bad_usage() {
	ctl 1
	ctl 1 spine
	ctl 1 peer show 10.0.0.256
	ctl 1 path set 10.0.0.2 0 off
	ctl 1 ping 10.0.0.2 --all-paths --path 1
	ctl 1 ping 10.0.0.2 -c many
	says '--count: "many" is not'
	ctl 1 key add
	says 'try: srdctl key --help'
	exits 2 srdctl -n "${NS_PREFIX}absent" stats
	says 'cannot enter network namespace'
}

every_object_has_examples() {
	local object

	completes ''
	says ' monitor '
	for object in $output; do
		exits 0 srdctl "$object" help
		says "|Examples:|"
		says " srdctl $object"
	done
}

output_errors() {
	local pipe srdctl=(timeout 60 srdctl -n "${NS_PREFIX}a0")

	exec {pipe}> >(:)
	wait $!
	output=$("${srdctl[@]}" config 2>&1 1>&"$pipe") || fail "a closed pipe gave status $?"
	output=$("${srdctl[@]}" monitor 2>&1 1>&"$pipe") || fail "monitor gave status $?"
	exec {pipe}>&-
	output=$("${srdctl[@]}" config 2>&1 >/dev/full) && fail "a full disk went unnoticed"
	says 'cannot write'
	output=$("${srdctl[@]}" config 2>&1 >&-) && fail "a closed output went unnoticed"
	says 'cannot write'
}

# Leaves the offers in $output, with a space on each side of each.
completes() { # WHAT-FOLLOWS-SRDCTL
	local COMP_LINE="srdctl -n ${NS_PREFIX}a0 $1" COMP_WORDBREAKS=': '
	local COMP_POINT=${#COMP_LINE}

	_srdctl
	output=" ${COMPREPLY[*]} "
}

offers() { # WHAT-FOLLOWS-SRDCTL OFFERS
	completes "$1"
	[ "$output" = " $2 " ] || fail "expected, after \"$1\": $2"
}

completes_commands() {
	offers 'config ' 'show set apply reset'
	offers 'ping -c 3 --all' --all-paths
	offers 'ping -c ' ''
	offers "-n ${NS_PREFIX}b" "${NS_PREFIX}b0"
	: >"$scratch/srd.conf"
	offers "config apply $scratch/s" "$scratch/srd.conf"
	offers 'path set fd00::2 5 ' 'disable enable'
}

completes_from_the_module() {
	ctl 0 -j config
	offers 'config set ecn on ' "$(jq -r 'del(.overrides) | keys_unsorted | join(" ")' <<<"$output")"
	offers 'config set congestion ' 'sender credit both default'
	offers 'peer set fd00::/8 rate-limit ' 'none default'
	offers 'peer set fd00::/8 max-' max-message
	offers 'stats tx_rese' tx_resent
	ctl 2 ping fd00::2 -c 1 -W 1ms
	offers 'ping fd00::' 2
}

begin
# shellcheck source=../tools/completion/srdctl
source "$completion" || exit
IPV6=1 direct || exit
run_cases bad_usage every_object_has_examples output_errors completes_commands \
	completes_from_the_module
