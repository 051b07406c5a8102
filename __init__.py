"""Pagebolt: a Neo4j-compatible Bolt server whose search results page correctly."""
