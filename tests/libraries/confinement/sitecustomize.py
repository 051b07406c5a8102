"""Python imports this when it starts. It allows connections to the test's server only.

So neither telemetry nor a default address in someone else's test reaches anything.
"""

import os
import sys

HOST, PORT = os.environ["ONLY_ADDRESS"].split(":")


def refuse_other_addresses(event, arguments):
    if event == "socket.connect":
        address = arguments[1][:2]
    elif event == "socket.getaddrinfo":
        address = arguments[:2]
    else:
        return
    if tuple(map(str, address)) != (HOST, PORT):
        raise PermissionError(f"This test may connect to {HOST}:{PORT} only, not to {address}")


sys.addaudithook(refuse_other_addresses)
