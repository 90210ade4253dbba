// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "perf/clock.hpp"

namespace srd::bench {

// The benchmarks stand on the code of `srdctl perf`.
using namespace perf;

} // namespace srd::bench
