mpislice_test_program(log_failures failures.c)
mpislice_test_program(log_crashes crashes.c)
mpislice_test_program(log_slow_disk slow_disk.c)
mpislice_test_program(log_lives_on lives_on.c)
add_library(log_late_cleanup SHARED late_cleanup.c)
target_link_libraries(log_lives_on PRIVATE log_late_cleanup)
# The tests read these programs' lines, and a sanitizer would stop their faults first.
target_compile_options(log_failures PRIVATE -g)
target_compile_options(log_crashes PRIVATE -g -fno-sanitize=all -fno-stack-protector)

mpislice_script_test(test_failures.py)
mpislice_script_test(test_job_names.py)
mpislice_script_test(test_signals.py)
mpislice_script_test(test_linking.py LABELS once)
