add_library(skewed_clock MODULE skewed_clock.c)
set_target_properties(skewed_clock PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
mpislice_script_test(test_two_hosts.py LABELS once)
mpislice_script_test(test_transports.py LABELS once)
