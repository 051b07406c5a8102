"""The Cypher compiler and runtime."""
