// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <linux/srd.h>

#include <fstream>

namespace srd {

// The first argument of socket(). A module parameter can move it from AF_SRD.
inline int address_family()
{
	std::ifstream parameter("/sys/module/srd/parameters/family");
	int family = 0;

	return parameter >> family ? family : AF_SRD;
}

} // namespace srd
