# SPDX-License-Identifier: GPL-2.0
# The userspace programs. Everything made lands in build/tools/.

PREFIX		?= /usr/local
CXXFLAGS	?= -O2
PKG_CONFIG	?= pkg-config
BUILD		:= ../build/tools
VERSION		:= 0.1.0

# Apart from CXXFLAGS, which belongs to whoever runs make.
SRD_FLAGS	= -std=c++20 -Wall -Wextra -I. -I../uapi -DSRD_VERSION=\"$(VERSION)\" \
		  $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libnl-genl-3.0))

objects = $(patsubst %.cpp,$(BUILD)/objects/%.o,$(wildcard $1))

PROGRAMS	:= $(addprefix $(BUILD)/,srdctl srd-echo-server srd-echo-client)
LAB_PROGRAMS	:= $(if $(wildcard bench/*.cpp),$(BUILD)/srd-bench)

all: $(PROGRAMS)

lab: $(LAB_PROGRAMS)

$(BUILD)/srdctl: $(call objects,srdctl/*.cpp)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs libnl-genl-3.0)

# Loading libstdc++ is most of what it costs to start a process in a guest.
$(BUILD)/srd-bench: $(call objects,bench/*.cpp)
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -pthread -static-libstdc++ -static-libgcc -o $@ $^

$(BUILD)/srd-echo-%: $(BUILD)/objects/examples/echo-%.o
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -o $@ $^

$(BUILD)/objects/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(SRD_FLAGS) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(BUILD)/srdctl
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/linux ../uapi/linux/*.h

# Optimising CLI11 takes longer than compiling all the rest, and gains nothing.
$(BUILD)/objects/srdctl/command_line.o: override CXXFLAGS += -Og

# For clang-tidy.
print-flags:
	@echo $(SRD_FLAGS)

-include $(wildcard $(BUILD)/objects/*/*.d)

.SECONDARY:
.PHONY: all lab install print-flags
