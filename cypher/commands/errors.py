"""How a schema command fails. Libraries match these codes to ignore what is already set up."""

from ...values.errors import PageboltError


class EquivalentRuleExists(PageboltError):
    code = "Neo.ClientError.Schema.EquivalentSchemaRuleAlreadyExists"


class IndexExists(PageboltError):
    code = "Neo.ClientError.Schema.IndexAlreadyExists"


class IndexNameTaken(PageboltError):
    code = "Neo.ClientError.Schema.IndexWithNameAlreadyExists"


class ConstraintExists(PageboltError):
    code = "Neo.ClientError.Schema.ConstraintAlreadyExists"


class ConstraintNameTaken(PageboltError):
    code = "Neo.ClientError.Schema.ConstraintWithNameAlreadyExists"


class RepeatedProperty(PageboltError):
    code = "Neo.ClientError.Schema.RepeatedPropertyInCompositeSchema"


class RepeatedLabel(PageboltError):
    code = "Neo.ClientError.Schema.RepeatedLabelInSchema"


class IndexDropFailed(PageboltError):
    code = "Neo.DatabaseError.Schema.IndexDropFailed"


class ConstraintDropFailed(PageboltError):
    code = "Neo.DatabaseError.Schema.ConstraintDropFailed"


class InvalidArguments(PageboltError):
    code = "Neo.ClientError.General.InvalidArguments"
