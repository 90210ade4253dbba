// SPDX-License-Identifier: GPL-2.0
/* Reads and changes a namespace's settings. */
#include "netlink/netlink.h"
#include "wire/listener.h"

static bool put_setting(struct sk_buff *skb, struct srd_net *sn, int id)
{
	const struct srd_setting *setting = &srd_settings[id];
	const int pad = SRD_A_SETTING_PAD;
	int choice;

	if (nla_put_string(skb, SRD_A_SETTING_NAME, setting->name) ||
	    nla_put_u64_64bit(skb, SRD_A_SETTING_VALUE, READ_ONCE(sn->settings[id]), pad) ||
	    nla_put_u64_64bit(skb, SRD_A_SETTING_DEFAULT, setting->preset, pad) ||
	    nla_put_u64_64bit(skb, SRD_A_SETTING_MINIMUM, setting->minimum, pad) ||
	    nla_put_u64_64bit(skb, SRD_A_SETTING_MAXIMUM, setting->maximum, pad) ||
	    nla_put_u32(skb, SRD_A_SETTING_UNIT, setting->unit) ||
	    nla_put_string(skb, SRD_A_SETTING_HELP, setting->help) ||
	    (setting->zero && nla_put_string(skb, SRD_A_SETTING_ZERO, setting->zero)))
		return false;
	for (choice = 0; setting->choices && choice <= setting->maximum; choice++)
		if (nla_put_string(skb, SRD_A_SETTING_CHOICE, setting->choices[choice]))
			return false;
	return true;
}

int srd_netlink_config_get(struct sk_buff *skb, struct netlink_callback *cb)
{
	return srd_netlink_dump_rows(skb, cb, SRD_SETTING_COUNT, put_setting);
}

static int read_setting(const struct nlattr *nest, u64 *values, struct netlink_ext_ack *extack)
{
	struct nlattr *members[SRD_A_SETTING_MAX + 1];
	const struct srd_setting *setting;
	int id, err;

	err = nla_parse_nested(members, SRD_A_SETTING_MAX, nest, srd_setting_policy, extack);
	if (err)
		return err;
	if (NL_REQ_ATTR_CHECK(extack, nest, members, SRD_A_SETTING_NAME) ||
	    NL_REQ_ATTR_CHECK(extack, nest, members, SRD_A_SETTING_VALUE))
		return -EINVAL;

	id = srd_setting_find(nla_data(members[SRD_A_SETTING_NAME]));
	if (id < 0) {
		NL_SET_ERR_MSG_ATTR(extack, members[SRD_A_SETTING_NAME], "No such setting");
		return id;
	}
	setting = &srd_settings[id];
	values[id] = nla_get_u64(members[SRD_A_SETTING_VALUE]);
	if (!srd_setting_allows(setting, values[id])) {
		NL_SET_ERR_MSG_FMT(extack, "%s must be from %llu to %llu", setting->name,
				   setting->minimum, setting->maximum);
		return -ERANGE;
	}
	return 0;
}

static int apply_settings(struct srd_net *sn, struct genl_info *info)
{
	u64 values[SRD_SETTING_COUNT];
	const struct nlattr *nest;
	int id, left, err;

	memcpy(values, sn->settings, sizeof(values));
	nlmsg_for_each_attr(nest, info->nlhdr, GENL_HDRLEN, left) {
		err = read_setting(nest, values, info->extack);
		if (err)
			return err;
	}

	if (values[SRD_SETTING_UDP_PORT] != srd_setting(sn, UDP_PORT)) {
		err = srd_listener_move(sn, values[SRD_SETTING_UDP_PORT]);
		if (err) {
			GENL_SET_ERR_MSG(info, "Cannot open that udp-port");
			return err;
		}
	}
	for (id = 0; id < SRD_SETTING_COUNT; id++)
		WRITE_ONCE(sn->settings[id], values[id]);
	return 0;
}

int srd_netlink_config_set(struct sk_buff *skb, struct genl_info *info)
{
	struct srd_net *sn = srd_net(genl_info_net(info));
	int err;

	mutex_lock(&sn->mutex);
	err = apply_settings(sn, info);
	mutex_unlock(&sn->mutex);
	srd_listener_open(sn);
	return err;
}
