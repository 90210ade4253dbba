// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "object.hpp"

#include <rdma/fi_eq.h>

namespace srd::fi {

struct Fabric : Object<fid_fabric> {
	explicit Fabric(void *context);
};

int open_domain(fid_fabric *fabric, fi_info *info, fid_domain **domain, void *context);
int open_event_queue(fid_fabric *fabric, fi_eq_attr *attributes, fid_eq **queue, void *context);
// For fi_cq_strerror() and fi_eq_strerror().
const char *describe_error(int error, char *text, std::size_t size);

} // namespace srd::fi
