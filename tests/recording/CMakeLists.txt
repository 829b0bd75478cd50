# Unoptimised, so that every call keeps its own line. Scenarios are found by their names.
function(mpislice_scenarios source)
  get_filename_component(name ${source} NAME_WE)
  mpislice_test_program(recorded_${name} cases/${source})
  # gcc takes MPICH's MPI_STATUSES_IGNORE for an empty array.
  target_compile_options(recorded_${name} PRIVATE -g -O0
    $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
  target_link_libraries(recorded_${name} PRIVATE ${CMAKE_DL_LIBS} ${ARGN})
  set_target_properties(recorded_${name} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

if(NOT MPISLICE_SANITIZE)
  foreach(source correct.c hangs.c mismatches.c ports.c)
    mpislice_scenarios(${source})
  endforeach()
  mpislice_script_test(test_matching.py LABELS preload)
  mpislice_script_test(test_diff.py LABELS preload)
  mpislice_script_test(test_hangs.py LABELS preload)
  mpislice_script_test(test_limits.py LABELS preload once)
  mpislice_script_test(test_real_programs.py LABELS preload once)
  if(MPISLICE_HAS_BOOST)
    mpislice_scenarios(with_boost.cpp mpislice::boost)
    mpislice_script_test(test_boost.py LABELS preload once)
  endif()
endif()

mpislice_script_test(test_samples.py)
add_subdirectory(fuzz)
