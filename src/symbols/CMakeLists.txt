find_path(MPISLICE_IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty)
find_library(MPISLICE_IBERTY_LIBRARY NAMES iberty_pic iberty)
if(NOT MPISLICE_IBERTY_INCLUDE_DIR OR NOT MPISLICE_IBERTY_LIBRARY)
  message(FATAL_ERROR "mpislice needs libiberty. On Debian or Ubuntu, install libiberty-dev.")
endif()

# Linked into the command and into the preloaded library, which must not bring in libstdc++.
add_library(mpislice_symbols STATIC debug_files.c origin.c symbols.c tail_calls.c)
target_include_directories(mpislice_symbols
  PUBLIC ${PROJECT_SOURCE_DIR}/src PRIVATE ${MPISLICE_IBERTY_INCLUDE_DIR})
target_link_libraries(mpislice_symbols
  PUBLIC PkgConfig::MPS_DW PkgConfig::MPS_ELF PRIVATE ${MPISLICE_IBERTY_LIBRARY})
target_link_options(mpislice_symbols INTERFACE -Wl,--exclude-libs,libiberty.a)
