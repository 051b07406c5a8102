"""The Bolt protocol."""
