from support.sizes import LONG

collect_ignore = [] if LONG else ["test_own_suites.py"]
