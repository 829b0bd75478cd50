target_sources(mpislice_shim PRIVATE
  data_hash.c definitions.c posts.c recorder.c stream.c watchdog.c)
target_link_libraries(mpislice_shim PRIVATE PkgConfig::MPS_XXHASH)

# Only some builds of xxHash, on x86, choose their vector width at run time.
find_file(MPISLICE_XXHASH_DISPATCH xxh_x86dispatch.h
  PATHS ${MPS_XXHASH_INCLUDEDIR} NO_DEFAULT_PATH)
if(MPISLICE_XXHASH_DISPATCH AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_definitions(mpislice_shim PRIVATE MPISLICE_XXHASH_DISPATCHES)
endif()
