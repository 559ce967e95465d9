"""URLs whose passwords must appear in no message."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, unquote

from graphcore.errors import FileError, GraphError, InputError, ServiceError

Value = TypeVar("Value")

# A password as people type it may hold any sign, so it runs to the last @. A port is no password.
_LOGIN = re.compile(
    r"(?P<start>[\w+]+://(?P<user>[^:/]*):)(?!\d+(?:/[^@]*\?.*)?$)(?P<secret>.*)(?=@)", re.DOTALL
)
_SETTING = re.compile(
    r"(?P<start>\b(?:\w*password|passwd|pwd|token|secret)(?:=|%3D))(?P<secret>[^&]*)", re.IGNORECASE
)
_HIDDEN = "***"
# A connection string, as a URL or as key=value pairs, is no path and may hold a password.
ADDRESS_SIGNS = re.compile("://|=|@")


class Address:
    """A URL, and any password that goes with it. It prints without them."""

    def __init__(self, url: str, password: str | None = None) -> None:
        if not isinstance(url, str) or not re.match(r"[\w+]+://", url):
            raise InputError("the address must be a URL, such as postgresql://user@host/database")
        if not isinstance(password, str | None):
            raise InputError("a password is text; put it in quotes")
        login = _LOGIN.match(url)
        self.user = unquote(login["user"]) if login else None
        self.password = unquote(login["secret"]) if login else password
        self.url = (
            f"{login['start']}{quote(self.password or '', safe='')}{url[login.end() :]}"
            if login
            else url
        )
        self.scheme = url.partition("://")[0].lower()
        secrets = [
            password,
            login and login["secret"],
            *(found["secret"] for found in _SETTING.finditer(url)),
        ]
        spellings = {
            form
            for own in secrets
            if own
            for form in (own, unquote(own), quote(unquote(own), safe=""))
        }
        self._secrets = sorted(spellings, key=len, reverse=True)

    @property
    def without_login(self) -> str:
        """The URL without a user and a password before the host."""
        return re.sub(r"(?<=://)[^/]*@", "", self.url, count=1)

    def __repr__(self) -> str:
        return _SETTING.sub(
            rf"\g<start>{_HIDDEN}", _LOGIN.sub(rf"\g<start>{_HIDDEN}", self.url, count=1)
        )

    def scrubbed(self, message: str) -> str:
        """Take every spelling of the passwords out of some text."""
        for secret in self._secrets:
            message = message.replace(secret, _HIDDEN)
        return message


def guarded(place: Address | Path, work: Callable[[], Value]) -> Value:
    """Do some work with a driver. Its errors become ours, with no password and no link to them."""
    try:
        return work()
    except (GraphError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 - drivers share no class of error
        reason = str(error) or type(error).__name__
    reason = " ".join((place.scrubbed(reason) if isinstance(place, Address) else reason).split())
    raise (ServiceError if isinstance(place, Address) else FileError)(f"{place}: {reason:.500}")
