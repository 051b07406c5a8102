from ...values.errors import PageboltError


class TooManyLogins(PageboltError):
    code = "Neo.ClientError.Security.AuthenticationRateLimit"


class CredentialsExpired(PageboltError):
    code = "Neo.ClientError.Security.CredentialsExpired"


class AuthorizationExpired(PageboltError):
    """Drivers log in again and retry a managed transaction."""

    code = "Neo.ClientError.Security.AuthorizationExpired"


class AccessModeError(PageboltError):
    code = "Neo.ClientError.Statement.AccessMode"


class ReadOnlyDatabase(PageboltError):
    code = "Neo.ClientError.General.WriteOnReadOnlyAccessDatabase"


class DatabaseExists(PageboltError):
    code = "Neo.ClientError.Database.ExistingDatabaseFound"


class DatabaseLimitReached(PageboltError):
    code = "Neo.ClientError.Database.DatabaseLimitReached"
