"""Text and vector search over stored node versions."""
