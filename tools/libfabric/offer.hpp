// SPDX-License-Identifier: GPL-2.0
// What the provider can do, and how a program's hints narrow it.
#pragma once

#include "provider.hpp"

namespace srd::fi {

// Describes an endpoint of that type, apart from its addresses and names.
void describe(fi_info &info, fi_ep_type type, std::uint32_t version);
// Returns null, or else the name of a hint that cannot be met.
const char *narrow(fi_info &info, const fi_info &hints, std::uint32_t version);
// Adds the directions that capabilities without any imply.
std::uint64_t with_directions(std::uint64_t caps);

// The two modes of API 1.4, whose names draw warnings from libfabric 2.
inline constexpr int mr_basic = 1, mr_scalable = 2;

} // namespace srd::fi
