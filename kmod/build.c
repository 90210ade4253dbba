// SPDX-License-Identifier: GPL-2.0
/*
 * The module is compiled as one unit, so that the data path is inlined across
 * its layers. Each file still includes what it needs and compiles on its own,
 * but names at file scope must be unique.
 */
#include "compat/compat.h"
#include "entry.h"

#include "core/overrides.c"
#include "core/ranges.c"
#include "core/settings.c"

#include "wire/codec.c"
#include "wire/cursor.c"
#include "wire/egress.c"
#include "wire/ingress.c"
#include "wire/listener.c"
#include "wire/packet.c"
#include "wire/route.c"

#include "peer/ack.c"
#include "peer/acks.c"
#include "peer/control.c"
#include "peer/credit.c"
#include "peer/events.c"
#include "peer/flight.c"
#include "peer/granter.c"
#include "peer/input.c"
#include "peer/loss.c"
#include "peer/mtu.c"
#include "peer/path.c"
#include "peer/peer.c"
#include "peer/ping.c"
#include "peer/rtt.c"
#include "peer/schedule.c"
#include "peer/table.c"
#include "peer/token.c"
#include "peer/transmit.c"
#include "peer/window.c"

#include "channel/channel.c"
#include "channel/inbound.c"
#include "channel/message.c"
#include "channel/outcome.c"
#include "channel/reassembly.c"
#include "channel/receiver.c"
#include "channel/sender.c"

#include "socket/channels.c"
#include "socket/family.c"
#include "socket/filter.c"
#include "socket/name.c"
#include "socket/options.c"
#include "socket/port.c"
#include "socket/rcvbuf.c"
#include "socket/receive.c"
#include "socket/send.c"
#include "socket/sndbuf.c"

#include "netlink/config.c"
#include "netlink/events.c"
#include "netlink/netlink.c"
#include "netlink/peers.c"
#include "netlink/ping.c"
#include "netlink/sockets.c"
#include "netlink/stats.c"

#include "main.c"
