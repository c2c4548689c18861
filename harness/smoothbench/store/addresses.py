"""Addresses of servers. They may hold passwords, which must reach no message, tag or report."""

from urllib.parse import parse_qsl, unquote, urlsplit

from smoothbench.errors import RequestError


class Address:
    """As text it has neither user, password nor query."""

    def __init__(self, text: str, option: str) -> None:
        try:
            parts = urlsplit(text.strip())
            # An unescaped / ? # or @ in a password would make part of it pass for the host or the path.
            readable = "://" in text and text.count("@") == parts.netloc.count("@") <= 1 and parts.port != 0
        except ValueError:
            readable = False
        if not readable:
            raise RequestError(
                f"The address of {option} cannot be read. The form is SCHEME://USER:PASSWORD@HOST:PORT/PATH, "
                "with any special character of the password percent-encoded."
            )
        self.scheme = parts.scheme
        self.user, self.password = unquote(parts.username or ""), unquote(parts.password or "")
        self._public = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        in_query = [value for key, value in parse_qsl(parts.query) if "password" in key or "token" in key]
        self._secrets = {self.user, self.password, parts.password or "", *in_query} - {""}

    def __str__(self) -> str:
        return self._public

    def redact(self, message: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            message = message.replace(secret, "***")
        return message
