// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "targets.hpp"

namespace srd::bench {

// Every run's figures and every verdict, as one JSON object.
std::string summarize(const Archive &archive);

} // namespace srd::bench
