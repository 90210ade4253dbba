/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* SRD's generic netlink family. Every command acts on the caller's network
 * namespace, and opens SRD's UDP port there if it can.
 *
 * Settings and counters describe themselves, so a tool needs no list of them.
 * An address is 4 bytes of IPv4 or 16 of IPv6. Attribute 1 of a set that has
 * 64-bit members is padding.
 */
#ifndef _UAPI_LINUX_SRD_NETLINK_H
#define _UAPI_LINUX_SRD_NETLINK_H

#define SRD_GENL_NAME		"srd"
#define SRD_GENL_VERSION	1
#define SRD_MCGRP_EVENTS	"events"

#define SRD_KEY_SIZE		32
#define SRD_FINGERPRINT_SIZE	8

enum srd_cmd {
	SRD_CMD_UNSPEC,
	SRD_CMD_INFO_GET,	/* do: replies with SRD_A_INFO_* */
	SRD_CMD_CONFIG_GET,	/* dump: SRD_A_SETTING_*, a setting a message */
	SRD_CMD_CONFIG_SET,	/* do, CAP_NET_ADMIN: SRD_A_CONFIG_*, all or none */
	SRD_CMD_STATS_GET,	/* dump: SRD_A_STAT_*, a counter a message */
	SRD_CMD_PEER_GET,	/* dump: SRD_A_PEER_*; REMOTE narrows it */
	SRD_CMD_PATH_GET,	/* dump: SRD_A_PATH_*; REMOTE narrows it */
	SRD_CMD_PATH_SET,	/* do, CAP_NET_ADMIN: REMOTE, INDEX and DISABLED */
	SRD_CMD_PING,		/* do: SRD_A_PING_*; the reply may follow the ack */
	SRD_CMD_OVERRIDE_GET,	/* dump: a setting's NAME, VALUE, PREFIX and PREFIX_LENGTH */
	SRD_CMD_PEER_FLUSH,	/* do, CAP_NET_ADMIN: SRD_A_PEER_REMOTE, or else all peers */
	SRD_CMD_SOCKET_GET,	/* dump: SRD_A_SOCKET_*, a bound socket a message */
	SRD_CMD_EVENT,		/* to SRD_MCGRP_EVENTS: SRD_A_EVENT_* */
	SRD_CMD_KEY_GET,	/* dump: SRD_A_KEY_*, oldest first */
	SRD_CMD_KEY_ADD,	/* do, CAP_NET_ADMIN: SECRET; replies with FINGERPRINT */
	SRD_CMD_KEY_DEL,	/* do, CAP_NET_ADMIN: FINGERPRINT, SECRET or ALL */
	SRD_CMD_TUNNEL_GET,	/* dump: SRD_A_TUNNEL_*, a peer in transparent mode a message */
	SRD_CMD_RULE_GET,	/* dump: SRD_A_RULE_*, a rule of the policy a message */
};

enum {
	SRD_A_INFO_UNSPEC,
	SRD_A_INFO_FAMILY,		/* u32, the address family in use */
	SRD_A_INFO_WIRE_VERSION,	/* u32 */
	SRD_A_INFO_LISTENING,		/* flag: the UDP port is open */
	SRD_A_INFO_ENCRYPTING,		/* flag: the namespace has a key */

	__SRD_A_INFO_MAX,
	SRD_A_INFO_MAX = __SRD_A_INFO_MAX - 1
};

enum srd_unit {
	SRD_UNIT_NUMBER,
	SRD_UNIT_BYTES,
	SRD_UNIT_NANOSECONDS,
	SRD_UNIT_BITS_PER_SECOND,
	SRD_UNIT_CHOICE,	/* the value counts SRD_A_SETTING_CHOICE from 0 */
};

enum {
	SRD_A_SETTING_UNSPEC,
	SRD_A_SETTING_PAD,
	SRD_A_SETTING_NAME,	/* string */
	SRD_A_SETTING_VALUE,	/* u64 */
	SRD_A_SETTING_DEFAULT,	/* u64 */
	SRD_A_SETTING_MINIMUM,	/* u64 */
	SRD_A_SETTING_MAXIMUM,	/* u64 */
	SRD_A_SETTING_UNIT,	/* u32, enum srd_unit */
	SRD_A_SETTING_CHOICE,	/* string, repeated */
	SRD_A_SETTING_ZERO,	/* string: 0 is allowed too, and this is its name */
	SRD_A_SETTING_HELP,	/* string */
	SRD_A_SETTING_PER_PEER,	/* flag: it can be overridden for a prefix */
	SRD_A_SETTING_PREFIX,	/* address: the value holds for these peers; the longest wins */
	SRD_A_SETTING_PREFIX_LENGTH,	/* u32, bits; the whole address if absent */
	SRD_A_SETTING_RESET,	/* flag, in place of VALUE: the default, or no override */

	__SRD_A_SETTING_MAX,
	SRD_A_SETTING_MAX = __SRD_A_SETTING_MAX - 1
};

enum {
	SRD_A_CONFIG_UNSPEC,
	SRD_A_CONFIG_SETTING,	/* nest, repeated: SRD_A_SETTING_*; the last one counts */
	SRD_A_CONFIG_REPLACE,	/* flag: start from the defaults, with no overrides or rules */
	SRD_A_CONFIG_RULE,	/* nest, repeated: SRD_A_RULE_*, in order */
	SRD_A_CONFIG_FLUSH_RULES,	/* flag: start with no rules */

	__SRD_A_CONFIG_MAX,
	SRD_A_CONFIG_MAX = __SRD_A_CONFIG_MAX - 1
};

/* What a rule allows. Until a namespace has a rule of a type, all of that is
 * allowed. A type never gains a condition: a new condition takes a new type.
 */
enum srd_rule_type {
	SRD_RULE_RECEIVE,	/* messages from PREFIX to the ports; replies need no rule */
	SRD_RULE_OPEN,		/* the members of GROUP may open sockets and ping */
};

enum {
	SRD_A_RULE_UNSPEC,
	SRD_A_RULE_TYPE,	/* u32, enum srd_rule_type */
	SRD_A_RULE_DELETE,	/* flag, requests only: remove the rule that is just like this */
	SRD_A_RULE_PREFIX,	/* address; any, of either family, if absent */
	SRD_A_RULE_PREFIX_LENGTH,	/* u32, bits; the whole address if absent */
	SRD_A_RULE_FIRST_PORT,	/* u16, a local SRD port in host order; all if absent */
	SRD_A_RULE_LAST_PORT,	/* u16; the same as the first if absent */
	SRD_A_RULE_GROUP,	/* u32, a group ID in the caller's user namespace */

	__SRD_A_RULE_MAX,
	SRD_A_RULE_MAX = __SRD_A_RULE_MAX - 1
};

enum {
	SRD_A_STAT_UNSPEC,
	SRD_A_STAT_PAD,
	SRD_A_STAT_NAME,	/* string */
	SRD_A_STAT_VALUE,	/* u64 */
	SRD_A_STAT_GAUGE,	/* flag: a level, which can fall */
	SRD_A_STAT_HELP,	/* string */
	SRD_A_STAT_DROP,	/* flag: it counts packets that were thrown away */

	__SRD_A_STAT_MAX,
	SRD_A_STAT_MAX = __SRD_A_STAT_MAX - 1
};

enum {
	SRD_A_PEER_UNSPEC,
	SRD_A_PEER_PAD,
	SRD_A_PEER_LOCAL,	/* address */
	SRD_A_PEER_REMOTE,	/* address */
	SRD_A_PEER_SCOPE,	/* u32, the interface of a link-local address */
	SRD_A_PEER_ESTABLISHED,	/* flag: the hosts know each other */
	SRD_A_PEER_CHANNELS,	/* u32 */
	SRD_A_PEER_PATHS,	/* u32 */
	SRD_A_PEER_GOOD_PATHS,	/* u32 */
	SRD_A_PEER_MTU,		/* u32, bytes */
	SRD_A_PEER_RTT,		/* u64, ns, smoothed; 0 until measured */
	SRD_A_PEER_BASE_RTT,	/* u64, ns */
	SRD_A_PEER_WINDOW,	/* u32, bytes; may be less than a packet */
	SRD_A_PEER_IN_FLIGHT,	/* u32, bytes */
	SRD_A_PEER_SENT,	/* u64, packets */
	SRD_A_PEER_RESENT,	/* u64, packets */
	SRD_A_PEER_RECEIVED,	/* u64, packets */
	SRD_A_PEER_IDLE,	/* u64, ns since it was last heard from */
	SRD_A_PEER_KEY,		/* the fingerprint of the key that it is sent to under */

	__SRD_A_PEER_MAX,
	SRD_A_PEER_MAX = __SRD_A_PEER_MAX - 1
};

enum srd_path_state {
	SRD_PATH_GOOD,
	SRD_PATH_AVOIDED,
	SRD_PATH_FAILED,
	SRD_PATH_DISABLED,
};

enum srd_path_reason {
	SRD_REASON_NONE,
	SRD_REASON_LOSS,	/* it lost packets */
	SRD_REASON_DELAY,	/* it is much slower than the others */
	SRD_REASON_SILENCE,	/* probes go unanswered */
	SRD_REASON_MTU,		/* small packets pass and full ones do not */
	SRD_REASON_OPERATOR,
};

enum {
	SRD_A_PATH_UNSPEC,
	SRD_A_PATH_PAD,
	SRD_A_PATH_LOCAL,	/* address */
	SRD_A_PATH_REMOTE,	/* address */
	SRD_A_PATH_SCOPE,	/* u32 */
	SRD_A_PATH_INDEX,	/* u32, from 0 */
	SRD_A_PATH_PORT,	/* u16, the UDP source port, in host order */
	SRD_A_PATH_STATE,	/* u32, enum srd_path_state */
	SRD_A_PATH_REASON,	/* u32, enum srd_path_reason */
	SRD_A_PATH_RTT,		/* u64, ns, smoothed; 0 until measured */
	SRD_A_PATH_LOSS,	/* u32, recent loss in parts per million */
	SRD_A_PATH_SHARE,	/* u32, of recent data, in parts per million */
	SRD_A_PATH_SENT,	/* u32, data packets; wraps */
	SRD_A_PATH_LOST,	/* u32, data packets; wraps */
	SRD_A_PATH_DISABLED,	/* u8, requests only: 1 disables, 0 restores */

	__SRD_A_PATH_MAX,
	SRD_A_PATH_MAX = __SRD_A_PATH_MAX - 1
};

/* The reply has the request's sequence number, and RTT or ERROR. The kernel
 * notices a timeout up to 2 s late, so a caller should keep its own.
 *
 * ECONNREFUSED: the peer's UDP port is shut. ENOKEY: only one of the two hosts
 * has a key. EKEYREJECTED: they have none in common.
 */
enum {
	SRD_A_PING_UNSPEC,
	SRD_A_PING_PAD,
	SRD_A_PING_REMOTE,	/* address */
	SRD_A_PING_SCOPE,	/* u32, optional */
	SRD_A_PING_PATH,	/* u32, a path's index; optional in a request */
	SRD_A_PING_SIZE,	/* u32, optional: the IP packet's size */
	SRD_A_PING_TIMEOUT,	/* u32, optional: ms, 1 to 60000, default 1000 */
	SRD_A_PING_PORT,	/* u16, reply: the path's UDP source port */
	SRD_A_PING_RTT,		/* u64, reply: ns */
	SRD_A_PING_ERROR,	/* u32, reply: an errno */

	__SRD_A_PING_MAX,
	SRD_A_PING_MAX = __SRD_A_PING_MAX - 1
};

enum {
	SRD_A_SOCKET_UNSPEC,
	SRD_A_SOCKET_PAD,
	SRD_A_SOCKET_LOCAL,		/* address */
	SRD_A_SOCKET_LOCAL_PORT,	/* u16, in host order */
	SRD_A_SOCKET_REMOTE,		/* address, if connected */
	SRD_A_SOCKET_REMOTE_PORT,	/* u16 */
	SRD_A_SOCKET_INTERFACE,		/* u32, if bound to one */
	SRD_A_SOCKET_UID,		/* u32 */
	SRD_A_SOCKET_INODE,		/* u64 */
	SRD_A_SOCKET_RECEIVE_QUEUE,	/* u64, bytes of the receive buffer in use */
	SRD_A_SOCKET_RECEIVE_BUFFER,	/* u32 */
	SRD_A_SOCKET_SEND_QUEUE,	/* u64, bytes not yet acknowledged, as SIOCOUTQ */
	SRD_A_SOCKET_SEND_BUFFER,	/* u32 */
	SRD_A_SOCKET_CHANNELS,		/* u32 */
	SRD_A_SOCKET_WAITING,		/* u32, senders that wait for room in it */
	SRD_A_SOCKET_DELIVERY,		/* u32, the SRD_DELIVERY option */
	SRD_A_SOCKET_SHARED,		/* flag: SRD_SHARE_PORT */

	__SRD_A_SOCKET_MAX,
	SRD_A_SOCKET_MAX = __SRD_A_SOCKET_MAX - 1
};

enum srd_event_type {
	SRD_EVENT_PATH_FAILED,		/* PATH, PORT and REASON */
	SRD_EVENT_PATH_RETURNED,	/* PATH and PORT */
	SRD_EVENT_PEER_LOST,		/* ERROR */
	SRD_EVENT_PEER_RETURNED,
	SRD_EVENT_PEER_RESTARTED,
	SRD_EVENT_MTU_CHANGED,		/* MTU and OLD_MTU */
};

enum {
	SRD_A_EVENT_UNSPEC,
	SRD_A_EVENT_PAD,
	SRD_A_EVENT_LOCAL,	/* address */
	SRD_A_EVENT_REMOTE,	/* address */
	SRD_A_EVENT_SCOPE,	/* u32 */
	SRD_A_EVENT_TYPE,	/* u32, enum srd_event_type */
	SRD_A_EVENT_TIME,	/* u64, ns of CLOCK_REALTIME */
	SRD_A_EVENT_PATH,	/* u32, a path's index */
	SRD_A_EVENT_PORT,	/* u16 */
	SRD_A_EVENT_REASON,	/* u32, enum srd_path_reason */
	SRD_A_EVENT_ERROR,	/* u32, an errno */
	SRD_A_EVENT_MTU,	/* u32 */
	SRD_A_EVENT_OLD_MTU,	/* u32 */

	__SRD_A_EVENT_MAX,
	SRD_A_EVENT_MAX = __SRD_A_EVENT_MAX - 1
};

enum {
	SRD_A_KEY_UNSPEC,
	SRD_A_KEY_PAD,
	SRD_A_KEY_SECRET,	/* SRD_KEY_SIZE bytes; requests only */
	SRD_A_KEY_FINGERPRINT,	/* SRD_FINGERPRINT_SIZE bytes, the same on every host */
	SRD_A_KEY_ALL,		/* flag, requests only */
	SRD_A_KEY_AGE,		/* u64, ns since it was added */
	SRD_A_KEY_PEERS,	/* u32, peers that are sent to under it */
	SRD_A_KEY_DRIVER,	/* string, the kernel's implementation of the cipher */

	__SRD_A_KEY_MAX,
	SRD_A_KEY_MAX = __SRD_A_KEY_MAX - 1
};

/* Whether transparent mode carries a peer's traffic and, if not, why. */
enum srd_tunnel_state {
	SRD_TUNNEL_CARRIED,
	SRD_TUNNEL_ASKING,	/* the peer has not answered yet */
	SRD_TUNNEL_NO_MODULE,	/* its UDP port is shut */
	SRD_TUNNEL_MODE_OFF,	/* it does not list this host */
	SRD_TUNNEL_NO_ANSWER,
	SRD_TUNNEL_KEY,		/* the hosts have no key in common */
	SRD_TUNNEL_NO_MEMORY,	/* of single packets only */
};

enum {
	SRD_A_TUNNEL_UNSPEC,
	SRD_A_TUNNEL_PAD,
	SRD_A_TUNNEL_LOCAL,	/* address */
	SRD_A_TUNNEL_REMOTE,	/* address */
	SRD_A_TUNNEL_SCOPE,	/* u32 */
	SRD_A_TUNNEL_STATE,	/* u32, enum srd_tunnel_state */
	SRD_A_TUNNEL_PACKETS,	/* u64, for each state in turn: carried, or passed by for it */
	SRD_A_TUNNEL_DROPPED,	/* u64, packets that found the queue full */
	SRD_A_TUNNEL_RECEIVED,	/* u64, packets */
	SRD_A_TUNNEL_QUEUED,	/* u32, bytes not yet acknowledged */
	SRD_A_TUNNEL_HELD,	/* u32, packets that wait for an earlier one */

	__SRD_A_TUNNEL_MAX,
	SRD_A_TUNNEL_MAX = __SRD_A_TUNNEL_MAX - 1
};

#endif /* _UAPI_LINUX_SRD_NETLINK_H */
