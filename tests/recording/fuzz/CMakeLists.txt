option(MPISLICE_FUZZ "Link the fuzz targets with libFuzzer, as fuzz.py does" OFF)

foreach(reader logs recordings)
  add_executable(fuzz_${reader} fuzz_${reader}.c scratch.c)
  target_link_libraries(fuzz_${reader} PRIVATE mpislice_cli)
  if(MPISLICE_FUZZ)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${reader} PRIVATE replay_inputs.c)
  endif()
endforeach()

mpislice_script_test(test_kept_inputs.py)
