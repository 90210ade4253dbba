// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "ipsec.h"
#include "socket.h"

#include <linux/udp.h>

#define NAT_PORT	4500
#define SPI		256
/* AES-128, and four bytes of salt. */
#define SECRET_SIZE	20

static const struct xfrm_lifetime_cfg forever = { XFRM_INF, XFRM_INF, XFRM_INF, XFRM_INF };

static xfrm_address_t bare(union address address)
{
	xfrm_address_t ip = {};

	if (address.any.sa_family == AF_INET)
		ip.a4 = address.v4.sin_addr.s_addr;
	else
		memcpy(ip.a6, &address.v6.sin6_addr, sizeof(ip.a6));
	return ip;
}

static void submit(struct host *host, struct request *request)
{
	int fd = must(host_socket(host, AF_NETLINK, SOCK_RAW, NETLINK_XFRM));
	int error = request_send(fd, request, NULL, NULL);

	if (error)
		fail("IPsec request %d: %s", request->header.nlmsg_type, strerror(-error));
	close(fd);
}

void ipsec_require(struct host *host, int direction, union address from, union address to,
		   int protocol)
{
	int family = to.any.sa_family, bits = family == AF_INET ? 32 : 128;
	struct xfrm_userpolicy_info policy = {
		.sel = {
			.family = family, .proto = protocol,
			.saddr = bare(from), .prefixlen_s = bits,
			.daddr = bare(to), .prefixlen_d = bits,
		},
		.lft = forever,
		.dir = direction,
	};
	struct xfrm_user_tmpl esp = {
		.id.proto = IPPROTO_ESP, .family = family,
		.aalgos = ~0U, .ealgos = ~0U, .calgos = ~0U,
	};
	struct request request;

	request_start(&request, XFRM_MSG_NEWPOLICY, 0, &policy, sizeof(policy));
	request_put(&request, XFRMA_TMPL, &esp, sizeof(esp));
	submit(host, &request);
}

static void associate(struct host *host, union address from, union address to, bool in_udp)
{
	struct xfrm_usersa_info state = {
		.id = { bare(to), htonl(SPI), IPPROTO_ESP },
		.saddr = bare(from),
		.lft = forever,
		.family = to.any.sa_family,
	};
	struct {
		struct xfrm_algo_aead head;
		char secret[SECRET_SIZE];
	} cipher = { { "rfc4106(gcm(aes))", 8 * SECRET_SIZE, 128 }, "any twenty bytes do" };
	struct xfrm_encap_tmpl udp = { UDP_ENCAP_ESPINUDP, htons(NAT_PORT), htons(NAT_PORT) };
	struct request request;

	request_start(&request, XFRM_MSG_NEWSA, 0, &state, sizeof(state));
	request_put(&request, XFRMA_ALG_AEAD, &cipher, sizeof(cipher));
	if (in_udp)
		request_put(&request, XFRMA_ENCAP, &udp, sizeof(udp));
	submit(host, &request);
}

static void protect_one_way(const struct link *from, const struct link *to, int protocol,
			    bool in_udp)
{
	associate(from->host, from->address, to->address, in_udp);
	associate(to->host, from->address, to->address, in_udp);
	ipsec_require(from->host, XFRM_POLICY_OUT, from->address, to->address, protocol);
	ipsec_require(to->host, XFRM_POLICY_IN, from->address, to->address, protocol);
}

void ipsec_protect(struct network *net, int protocol)
{
	protect_one_way(&net->a_link, &net->b_link, protocol, false);
	protect_one_way(&net->b_link, &net->a_link, protocol, false);
}

/* The socket must be exempt from the policy, since what it gets is not yet decrypted. */
static void listen_for_esp(const struct link *link)
{
	struct xfrm_userpolicy_info exempt = { .sel.family = AF_INET, .dir = XFRM_POLICY_IN };
	int fd = must(host_socket(link->host, AF_INET, SOCK_DGRAM, 0));

	must(setsockopt(fd, IPPROTO_IP, IP_XFRM_POLICY, &exempt, sizeof(exempt)));
	require(!try_bind(fd, with_port(link->address, NAT_PORT)));
	set_option(fd, IPPROTO_UDP, UDP_ENCAP, UDP_ENCAP_ESPINUDP);
}

void ipsec_protect_in_udp(struct network *net, int protocol)
{
	protect_one_way(&net->a_link, &net->b_link, protocol, true);
	protect_one_way(&net->b_link, &net->a_link, protocol, true);
	listen_for_esp(&net->a_link);
	listen_for_esp(&net->b_link);
}
