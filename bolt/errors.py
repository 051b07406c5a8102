"""Faults in what a client sent."""

from ..values.errors import InvalidRequest


class ProtocolViolation(InvalidRequest):
    """The client is not speaking Bolt as agreed, so the connection closes after the FAILURE."""

    gql_status = "08N06"


class MalformedMessage(ProtocolViolation):
    code = "Neo.ClientError.Request.InvalidFormat"
