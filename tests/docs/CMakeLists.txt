mpislice_script_test(test_docs.py LABELS once)
