"""What the HTTP and gRPC adapters share: logging in, the retrieval call, and how values and errors look."""
