# SPDX-License-Identifier: GPL-2.0
# Kbuild describes the module. This file is what people run.

KDIR	?= /lib/modules/$(shell uname -r)/build
PREFIX	?= /usr/local
# The lab's kernels: `make test` runs on all of these, the other targets on the first.
KERNELS	?= 6.12 6.1 debug
KERNEL	:= $(firstword $(KERNELS))
LAB	:= tools/lab
JOBS	:= -j$(shell nproc)

export PREFIX

all: module tools

module:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

tools:
	$(MAKE) -C tools

# Kbuild skips depmod when the headers come without System.map, as Debian's do.
install: all
	$(MAKE) -C $(KDIR) M=$(CURDIR) INSTALL_MOD_PATH=$(DESTDIR) modules_install
	test -n "$(DESTDIR)" || depmod -a
	$(MAKE) -C tools install

lab:
	$(LAB)/install-deps
	$(MAKE) -s $(JOBS) -C tools all lab

# TESTS narrows the run, as in: make test KERNELS=6.12 TESTS=poll
test: lab
	$(LAB)/run-tests "$(KERNELS)" $(TESTS)

# SCENARIOS narrows the run, as in: make bench SCENARIOS=loss
bench: lab
	tools/bench/run $(SCENARIOS)

demo: lab
	$(LAB)/guest -k $(KERNEL) -v tools/bench/demo

shell: lab
	$(LAB)/guest -k $(KERNEL) -i $(LAB)/shell

lint:
	$(LAB)/install-deps
	$(LAB)/lint

clean:
	rm -rf build
	test ! -e Module.symvers || $(MAKE) -C $(KDIR) M=$(CURDIR) clean

.PHONY: all module tools install lab test bench demo shell lint clean
