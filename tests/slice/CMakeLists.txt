mpislice_suite(test_describe RANKS 1)
mpislice_script_test(test_must_not_compile.py LABELS once)
mpislice_script_test(test_stale_runs.py LABELS once)
# An optimiser would hide a read that the macros must not make.
target_compile_options(test_describe PRIVATE -O0)
