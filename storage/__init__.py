"""Revisioned graph storage on LMDB."""
