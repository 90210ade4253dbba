# SPDX-License-Identifier: GPL-2.0
# Builds the examples against the installed headers: cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(srd-examples C CXX)

find_package(srd 0.1 REQUIRED)

foreach(source echo-client.cpp echo-server.cpp receipts.cpp hello.c)
	get_filename_component(name ${source} NAME_WE)
	add_executable(srd-${name} ${source})
	target_link_libraries(srd-${name} PRIVATE srd::srd)
endforeach()
