"""The Bolt protocol, from bytes to the calls described in `backend`."""
