/* SPDX-License-Identifier: GPL-2.0 */
/* Hides the module's header, which needs the crypto API. A keyed host has key 1 and no other. */
#ifndef FUZZ_KERNEL_CIPHER_KEYRING_H
#define FUZZ_KERNEL_CIPHER_KEYRING_H

#define srd_keyring_at_most(sn, serial)	((u32)((sn)->keyed && (serial)))
#define srd_keyring_newest(sn)		((u32)(sn)->keyed)
#define srd_keyring_count(sn)		((u32)(sn)->keyed)

#endif
