# SPDX-License-Identifier: GPL-2.0
# For find_package(srd). It is installed in PREFIX/share/cmake/srd, and may move with PREFIX.
if(NOT TARGET srd::srd)
	get_filename_component(_srd_include "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
	add_library(srd::srd INTERFACE IMPORTED)
	set_target_properties(srd::srd PROPERTIES
		INTERFACE_INCLUDE_DIRECTORIES "${_srd_include}"
		INTERFACE_COMPILE_FEATURES cxx_std_20)
	unset(_srd_include)
endif()
