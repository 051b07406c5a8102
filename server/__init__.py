"""Wires the layers into a server."""
