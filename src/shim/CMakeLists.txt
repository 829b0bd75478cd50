add_library(mpislice_shim MODULE
  binaries.c blind_spots.c code.c communicator.c completion.c data_hash.c datatype.c
  datatype_decode.c datatype_layout.c datatype_predefined.c describe.c environment.c finding.c
  handles.c intercept.c lifecycle.c map.c memory.c message.c request.c suppressions.c wrappers.c
  check/arguments.c check/claim.c check/contents.c check/extent.c check/intervals.c check/layout.c
  check/lifetime.c check/operation.c check/overlap.c check/region.c check/repeats.c check/wording.c
  objects/allocator.c objects/bypass.c objects/c_type.c objects/frame.c objects/globals.c
  objects/heap.c objects/locals.c objects/location.c objects/merged_calls.c objects/object.c
  objects/pointers.c objects/pushed_arguments.c objects/stack.c objects/strays.c
  check/landing.c objects/first_use.c objects/taken_addresses.c signal_handlers.c interpose.c
  large_stack.c objects/peek.c)
target_link_libraries(mpislice_shim PRIVATE mpislice mpislice_symbols Threads::Threads
  ${CMAKE_DL_LIBS} PkgConfig::MPS_XXHASH
  # In this order for the same reason as in the library.
  -Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state PkgConfig::MPS_UNWIND)
# An exception from operator new or from an error handler passes through the wrappers.
target_compile_options(mpislice_shim PRIVATE -fexceptions -fno-plt)
# Unrolled, XXH3 hashes three times as fast as it does at -O2 alone.
set_source_files_properties(data_hash.c PROPERTIES COMPILE_OPTIONS -funroll-loops)
set_target_properties(mpislice_shim PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

if(MPISLICE_INSTALL)
  install(TARGETS mpislice_shim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
add_subdirectory(record)
