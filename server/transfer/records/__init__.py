"""Files of rows, as nodes or relationships.

A reader yields each row as a dict, with its place. `rows.py` makes that storable and finds its key and
tenant, and `nodes.py` and `relationships.py` write it. A reader that has to interpret says so in a note; one
that cannot tell two readings apart stops, and names the option that decides.
"""
