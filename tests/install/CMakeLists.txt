if(MPISLICE_INSTALL AND MPISLICE_TOOLS)
  mpislice_script_test(test_installed.py LABELS once)
  mpislice_script_test(test_from_source.py LABELS once)
endif()
