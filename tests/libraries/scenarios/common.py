"""What the scenarios share: the login, three articles, and a stand-in for an embedding model."""

import os

URI, USER, PASSWORD = (os.environ[f"NEO4J_{name}"] for name in ("URI", "USERNAME", "PASSWORD"))
LOGIN = {"url": URI, "username": USER, "password": PASSWORD}

REFUND = "Ada approves a refund within five days"
PASSWORDS = "Grace resets a password from the console"
SHIPPING = "Edsger tracks shipping and the odd refund"
ARTICLES = {REFUND: 2021, PASSWORDS: 2022, SHIPPING: 2023}  # With the year of each.

TOPICS = ("refund", "password", "shipping", "ada", "grace")
DIMENSIONS = len(TOPICS)


def embed(text):
    return [text.lower().count(topic) + 0.01 for topic in TOPICS]
