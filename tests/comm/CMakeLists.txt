mpislice_suite(test_transfers RANKS 2 EACH_TUNING)
mpislice_suite(test_requests RANKS 2)
mpislice_suite(test_runs RANKS 2 EACH_TUNING)
mpislice_suite(test_routes RANKS 2 EACH_TUNING)
mpislice_suite(test_repeats RANKS 2 EACH_TUNING)
mpislice_mpi_test(test_repeats RANKS 3 ARGUMENT threads)

foreach(suite test_collectives test_whole_arrays)
  mpislice_suite(${suite} RANKS 1 2 3)
  mpislice_mpi_test(${suite} RANKS 5 8 LABELS once)
  mpislice_mpi_test(${suite} RANKS 16 ARGUMENT megabyte LABELS once)
endforeach()

mpislice_suite(test_layouts RANKS 4)
mpislice_suite(test_overlap RANKS 3)
mpislice_mpi_test(test_overlap RANKS 10 LABELS once)
mpislice_suite(test_large RANKS 2 LABELS once)
if(NOT MPISLICE_SANITIZE) # it replaces malloc, as ASan does
  mpislice_suite(test_steady_state RANKS 2 EACH_TUNING)
endif()

mpislice_test_program(misuse misuse.c ../support/spy.c)
# Optimised, so that the compiler knows allocations; NDEBUG, because checks stay on under it.
target_compile_options(misuse PRIVATE -O2 -DNDEBUG)
mpislice_test_program(mishaps mishaps.c)
if(MPISLICE_TOOLS)
  mpislice_script_test(test_misuse.py)
  mpislice_script_test(test_misuse_aborts.py LABELS once)
endif()
