/* SPDX-License-Identifier: GPL-2.0 */
/* All that the kernel calls by name. Whole-program compilation hides every other symbol. */
#ifndef SRD_ENTRY_H
#define SRD_ENTRY_H

#include <linux/compiler.h>

__visible int init_module(void);
__visible void cleanup_module(void);

#endif /* SRD_ENTRY_H */
