mpislice_suite(test_describe RANKS 1)
mpislice_script_test(test_must_not_compile.py LABELS once)
