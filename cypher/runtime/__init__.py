"""What generated code calls while a statement runs. Nothing here knows of plans."""
