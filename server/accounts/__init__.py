"""Who may do what.

Users, roles and databases are `records` in the `system` store, changed by `commands`. `logins` proves who
a client is, and `authority` holds the one check that every statement passes. `accounts` ties them together.
"""
