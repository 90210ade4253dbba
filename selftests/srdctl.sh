#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# srdctl and the echo examples, between two hosts on one link. The cases build on each other.
# shellcheck disable=SC2317 # The cases are called by name.
set -u

a=srdctl-$$-a b=srdctl-$$-b
cases=(config_units config_refusals config_reset usage privilege output_errors echo_examples
	peers paths stats ping_answered ping_unanswered ping_interrupted)

# Leaves both of the command's streams in $output.
exits() { # STATUS COMMAND...
	local status=0

	output=$("${@:2}" 2>&1) || status=$?
	[ "$status" = "$1" ] || fail "${*:2}: status $status, not $1"
}

ctl() { # STATUS ARGUMENT...
	exits "$1" srdctl -n "$a" "${@:2}"
}

fail() {
	printf '# %s\n#   %s\n' "$1" "${output//$'\n'/$'\n#   '}"
	verdict="not ok"
}

# Runs of spaces count as one, and the ends of lines as "|".
says() { # TEXT
	local flat="|${output//$'\n'/|}|"

	while [[ $flat = *'  '* ]]; do flat=${flat//  / }; done
	[[ $flat = *"$1"* ]] || fail "expected: $1"
}

holds() { # JQ-CONDITION
	[ "$(jq "$1" <<<"$output")" = true ] || fail "expected: $1"
}

config_units() {
	ctl 0 config set paths 8 peer-timeout 0.3s link-rate 2.5GBit max-message 4MiB \
		congestion both rate-limit none
	ctl 0 -j config
	holds '[.paths, ."peer-timeout", ."link-rate", ."max-message", .congestion, ."rate-limit"]
		== [8, 300000000, 2500000000, 4194304, "both", 0]'
	ctl 0 config show peer-timeout link-rate rate-limit
	says '|peer-timeout 300ms # default 10s|link-rate 2500mbit # default auto|rate-limit none|'
}

config_refusals() {
	ctl 2 config set congestion sender paths 65
	says 'paths takes 1 to 64'
	# Cut to 64 bits, this would be a valid 1.29 s.
	ctl 2 config set peer-timeout 18446744075s
	says 'peer-timeout takes 100ms to 600s'
	ctl 2 config set congestion none
	says 'sender, credit or both'
	ctl 1 config set link-rate 10ms
	says 'is not a rate'
	ctl 1 config set paths 1.5
	ctl 1 config set colour blue
	says 'no setting "colour"'
	ctl 0 config show paths congestion
	says '|paths 8 # default 64|congestion both # default sender|'
}

config_reset() {
	ctl 0 config reset
	ctl 0 config
	[[ $output = *paths* && $output != *'#'* ]] || fail "expected only defaults"
}

usage() {
	ctl 1 spine
	ctl 1 peer show 10.0.0.256
	ctl 1 path set 10.0.0.2 0 off
	exits 2 srdctl -n "$a-absent" stats
	says 'cannot enter network namespace'
}

privilege() {
	exits 2 setpriv --bounding-set -net_admin srdctl -n "$a" config set paths 2
	says CAP_NET_ADMIN
}

output_errors() {
	local pipe

	exec {pipe}> >(:)
	wait $!
	output=$(srdctl -n "$a" config 2>&1 1>&"$pipe") || fail "a closed pipe gave status $?"
	exec {pipe}>&-
	output=$(srdctl -n "$a" config 2>&1 >/dev/full) && fail "a full disk went unnoticed"
	says 'cannot write'
}

echo_examples() {
	local client=(nsenter --net="/run/netns/$a" timeout 60 srd-echo-client) banner server

	exec {banner}< <(exec nsenter --net="/run/netns/$b" srd-echo-server :: 7)
	server=$!
	read -r -t 60 -u "$banner" output || fail "the server did not start"
	exits 0 "${client[@]}" 10.0.0.2 7 <<<$'one\n\nthree'
	says '|one||three|'
	exits 0 "${client[@]}" fe80::2%eth0 7 <<<four
	says '|four|'
	exits 2 "${client[@]}" 10.0.0.2 8 <<<five
	says 'Connection refused'
	kill "$server"
	exec {banner}<&-
}

peers() {
	ctl 0 -j peer show 10.0.0.2
	holds 'length == 1 and (.[0] | .local == "10.0.0.1" and .established and .paths == 64
		and .mtu == 1500 and .rtt_ns > 0 and .sent >= 3 and .received >= 3)'
	ctl 0 peer
	says '|REMOTE LOCAL STATE '
	says '|fe80::2%eth0 fe80::1 established '
	ctl 0 -j peer show 10.0.0.3
	says '|[]|'
}

paths() {
	ctl 0 -j path set 10.0.0.2 5 disable
	holds 'map([.index, .state, .reason]) == [[5, "disabled", "operator"]]'
	[[ $output =~ \"port\":([0-9]+) ]]
	local port=${BASH_REMATCH[1]:-0}

	ctl 0 path show 10.0.0.2
	says "|10.0.0.2 10.0.0.1 5 $port disabled operator "
	ctl 0 path set 10.0.0.2 port "$port" enable
	ctl 0 -j path show 10.0.0.2
	holds 'map(.index) == [range(64)] and all(.state != "disabled") and (map(.sent) | add) >= 3'
	ctl 2 path set 10.0.0.2 64 disable
	ctl 2 path set 10.0.0.3 0 disable
}

stats() {
	local lines

	ctl 0 stats
	[[ -n $output && $output$'\n' != *$' 0\n'* ]] || fail "expected counters, none of them 0"
	ctl 0 stats --all
	says ' 0|'
	mapfile -t lines <<<"$output"
	ctl 0 -j stats
	holds "length == ${#lines[@]} and all(type == \"number\") and add > 0"
}

ping_answered() {
	ctl 0 -j ping 10.0.0.2 -c 3 -i 1ms -W 10 -s 1500 -p 7
	holds '.sent == 3 and .received == 3 and .loss_ppm == 0 and all(.probes[]; .path == 7)
		and 0 < .min_rtt_ns and .min_rtt_ns <= .mean_rtt_ns and .mean_rtt_ns <= .max_rtt_ns'
	ctl 0 ping fe80::2%eth0 -c 1 -W 10
	says '|1 sent, 1 received, 0.0% lost|'
}

ping_unanswered() {
	ctl 2 ping 10.0.0.3 -c 2 -i 0 -W 20ms
	says '|10.0.0.3 probe 2: no answer|2 sent, 0 received, 100.0% lost|'
}

ping_interrupted() {
	local lines pinger

	exec {lines}< <(exec timeout -s KILL 60 srdctl -n "$a" ping 10.0.0.3 -c 0 -i 0 -W 1 2>&1)
	pinger=$!
	read -r -u "$lines" output
	kill -INT "$pinger"
	output=$(cat <&"$lines")
	exec {lines}<&-
	says ' sent, 0 received, 100.0% lost|'
}

echo "TAP version 13"
if [[ $EUID != 0 || ! -d /sys/module/srd ]] || ! hash srdctl srd-echo-{server,client} jq; then
	echo "1..0 # SKIP this needs root, the module, jq, srdctl and the echo examples"
	exit 4
fi

trap 'printf "netns delete %s\n" "$a" "$b" | ip -force -b -' EXIT
printf '%s\n' "netns add $a" "netns add $b" \
	"link add eth0 index 9002 netns $a type veth peer name eth0 index 9003 netns $b" |
	ip -b - || exit
for host in "$a:1" "$b:2"; do
	printf '%s\n' "link set eth0 addrgenmode none" "link set eth0 up" \
		"address add 10.0.0.${host#*:}/24 dev eth0" \
		"address add fe80::${host#*:}/64 dev eth0 nodad" | ip -n "${host%:*}" -b - || exit
done

echo "1..${#cases[@]}"
number=0 status=0
for name in "${cases[@]}"; do
	verdict=ok output=
	"$name"
	echo "$verdict $((++number)) $name"
	[ "$verdict" = ok ] || status=1
done
exit $status
