"""A plain HTTP client."""

import urllib.error
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message

from .waiting import PATIENCE


@dataclass(frozen=True)
class Response:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()


def fetch(url: str, headers: Mapping[str, str] | None = None, method: str = "GET") -> Response:
    """Makes one request. An error status is a response like any other."""
    request = urllib.request.Request(url, headers=dict(headers or {}), method=method)
    try:
        response = urllib.request.urlopen(request, timeout=PATIENCE)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return Response(response.status, response.headers, response.read())


def answers(url: str) -> bool:
    """Whether something listens there and says 200."""
    try:
        return fetch(url).status == 200
    except OSError:
        return False
