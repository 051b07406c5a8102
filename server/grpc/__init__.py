"""db.retrieve over gRPC, as `pagebolt.proto` describes it. Needs the `grpc` extra."""

from .listener import GrpcListener, start

__all__ = ["GrpcListener", "start"]
