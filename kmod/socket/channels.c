// SPDX-License-Identifier: GPL-2.0
#include "socket/channels.h"
#include "socket/rcvbuf.h"

struct place {
	const struct srd_endpoint *remote;
	const struct srd_peer *peer;	/* NULL comes before all */
};

static struct srd_channel *channel_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct srd_channel, account.node);
}

static int compare(const struct place *key, const struct srd_channel *channel)
{
	return srd_endpoint_compare(key->remote, &channel->remote) ?:
	       (key->peer > channel->peer) - (key->peer < channel->peer);
}

static bool less(struct rb_node *a, const struct rb_node *b)
{
	struct place key = { &channel_of(a)->remote, channel_of(a)->peer };

	return compare(&key, channel_of(b)) < 0;
}

/* The first channel that comes after @key or, if @or_equal, has it. */
static struct srd_channel *seek(struct srd_sock *ssk, const struct place *key, bool or_equal)
{
	struct rb_node *node = ssk->channels.rb_node, *found = NULL;

	while (node) {
		if (compare(key, channel_of(node)) < or_equal) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return channel_of(found);
}

static struct srd_channel *if_to(struct srd_channel *channel, const struct srd_endpoint *remote)
{
	return channel && !srd_endpoint_compare(remote, &channel->remote) ? channel : NULL;
}

struct srd_channel *srd_sock_first_channel(struct srd_sock *ssk, const struct srd_endpoint *remote)
{
	return if_to(seek(ssk, &(struct place){ remote }, true), remote);
}

struct srd_channel *srd_sock_next_channel(struct srd_channel *channel,
					  const struct srd_endpoint *remote)
{
	return if_to(channel_of(rb_next(&channel->account.node)), remote);
}

struct srd_channel *srd_sock_find_channel(struct sock *sk, const struct srd_peer *peer,
					  const struct srd_endpoint *remote)
{
	struct place key = { remote, peer };
	struct srd_sock *ssk = srd_sk(sk);
	struct srd_channel *channel;

	spin_lock(&ssk->lock);
	channel = seek(ssk, &key, true);
	if (channel && compare(&key, channel))
		channel = NULL;
	spin_unlock(&ssk->lock);
	return channel;
}

/* Takes the channel's references before anyone else can find it. */
bool srd_sock_add_channel(struct srd_channel *channel)
{
	struct srd_sock *ssk = srd_sk(channel->sk);
	bool open;

	INIT_LIST_HEAD(&channel->account.refused_node);
	INIT_LIST_HEAD(&channel->account.waiting_node);
	spin_lock(&ssk->lock);
	open = !ssk->closed;
	if (open) {
		sock_hold(channel->sk);
		srd_peer_hold(channel->peer);
		rb_add(&channel->account.node, &ssk->channels, less);
		ssk->channel_count++;
	}
	spin_unlock(&ssk->lock);
	return open;
}

bool srd_sock_remove_channel(struct srd_channel *channel)
{
	struct srd_account *account = &channel->account;
	struct srd_sock *ssk = srd_sk(channel->sk);
	bool unused;

	/* New references are taken only under this lock or the peer's, and both are held. */
	spin_lock(&ssk->lock);
	unused = ssk->closed || (refcount_read(&channel->references) == 1 &&
				 list_empty(&account->refused_node));
	if (unused) {
		rb_erase(&account->node, &ssk->channels);
		ssk->channel_count--;
		list_del_init(&account->refused_node);
		srd_rcvbuf_stop_waiting(ssk, account);
	}
	spin_unlock(&ssk->lock);
	return unused;
}

/* Calls @visit, with no lock held, for each channel to @remote or, if that is NULL, for all. */
void srd_sock_visit_channels(struct srd_sock *ssk, const struct srd_endpoint *remote,
			     void (*visit)(struct srd_channel *channel))
{
	struct srd_channel *channel, *previous = NULL;

	do {
		spin_lock_bh(&ssk->lock);
		if (previous)
			channel = seek(ssk, &(struct place){ &previous->remote, previous->peer },
				       false);
		else if (remote)
			channel = srd_sock_first_channel(ssk, remote);
		else
			channel = channel_of(rb_first(&ssk->channels));
		if (remote)
			channel = if_to(channel, remote);
		if (channel)
			srd_channel_hold(channel);
		spin_unlock_bh(&ssk->lock);

		if (previous)
			srd_channel_put(previous);
		if (channel)
			visit(channel);
		previous = channel;
		cond_resched();
	} while (channel);
}

/* Finds the pair of addresses for sending from @local, which may be a wildcard. */
int srd_sock_route(struct srd_sock *ssk, const struct in6_addr *local,
		   const struct srd_endpoint *remote, struct srd_hosts *hosts)
{
	struct srd_route_key key = srd_route_key_of(&ssk->sk);
	bool ipv4 = ipv6_addr_v4mapped(&remote->address);
	struct dst_entry *route;

	if (ipv6_addr_any(local) ? ipv4 && ssk->sk.sk_ipv6only : ipv4 != ipv6_addr_v4mapped(local))
		return -ENETUNREACH;

	*hosts = (struct srd_hosts){ .local = *local, .remote = remote->address };
	srd_hosts_set_scope(hosts, remote->scope ?: key.oif);
	route = srd_route_lookup(srd_sock_net(ssk), hosts, &key, htons(SRD_SOURCE_PORT_MIN));
	if (IS_ERR(route))
		return PTR_ERR(route);
	rcu_read_lock();
	srd_hosts_set_scope(hosts, hosts->scope ?: READ_ONCE(route->dev)->ifindex);
	rcu_read_unlock();
	dst_release(route);
	return 0;
}

/* One with an error comes first, since the next send must return it. */
static struct srd_channel *preferred(struct srd_sock *ssk, const struct srd_endpoint *remote)
{
	struct srd_channel *channel, *best = NULL;

	srd_sock_for_each_channel(channel, ssk, remote) {
		if (unlikely(channel->account.error))
			return channel;
		if ((!best || channel->account.preference > best->account.preference) &&
		    (srd_address_wildcard(&ssk->local.address) ||
		     ipv6_addr_equal(&ssk->local.address, &channel->peer->hosts.local)))
			best = channel;
	}
	return best;
}

static struct srd_channel *reroute(struct srd_sock *ssk, const struct srd_endpoint *remote,
				   const struct srd_endpoint *local,
				   const struct srd_endpoint *asked)
{
	struct srd_route_key key = srd_route_key_of(&ssk->sk);
	u32 generation = srd_route_generation(sock_net(&ssk->sk));
	bool answering = asked && srd_route_is_local(sock_net(&ssk->sk), asked);
	struct srd_channel *channel;
	struct srd_hosts hosts;
	int err;

	err = srd_sock_route(ssk, answering ? &asked->address : &local->address, remote, &hosts);
	if (err)
		return ERR_PTR(err);
	channel = srd_channel_connect(&ssk->sk, &hosts, local->port, remote->port);
	if (IS_ERR(channel))
		return channel;

	spin_lock_bh(&ssk->lock);
	channel->account.preference = ++ssk->preference;
	channel->account.route_generation = generation;
	channel->account.route_key = key;
	channel->account.routed = true;
	spin_unlock_bh(&ssk->lock);
	return channel;
}

/*
 * The channel on which a bound socket sends to @remote: from the address that
 * @remote last wrote to, or else the one that routing picks. Returns a reference.
 */
struct srd_channel *srd_sock_channel_to(struct srd_sock *ssk, const struct srd_endpoint *remote)
{
	struct srd_route_key key = srd_route_key_of(&ssk->sk);
	struct srd_endpoint local, asked = {};
	struct srd_channel *channel;

	spin_lock_bh(&ssk->lock);
	channel = preferred(ssk, remote);
	if (likely(channel)) {
		const struct srd_account *account = &channel->account;

		if (likely(account->routed && srd_route_key_equal(&account->route_key, &key) &&
			   account->route_generation == srd_route_generation(sock_net(&ssk->sk))) ||
		    account->error) {
			srd_channel_hold(channel);
			spin_unlock_bh(&ssk->lock);
			return channel;
		}
		if (account->answering || !account->routed) {
			asked.address = channel->peer->hosts.local;
			if (srd_address_link_local(&asked.address))
				asked.scope = channel->peer->hosts.scope;
		}
	}
	local = ssk->local;
	spin_unlock_bh(&ssk->lock);

	return reroute(ssk, remote, &local, ipv6_addr_any(&asked.address) ? NULL : &asked);
}
