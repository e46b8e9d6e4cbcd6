"""An OpenAI-compatible chat endpoint. The key leaves this file only in a request to that URL."""

import json
import os
import re
import time
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib import request
from urllib.parse import urlsplit

import anna
from anna_go.player import CommError

KEY_VARIABLE = "CHAT_API_KEY"
MAX_BODY_BYTES = 2**20
_SHORTEST_SECRET = 8  # blanking a placeholder, such as 1, would spoil moves
_BUSY = (429, 502, 503, 504)
_BUSY_WAITS = (1, 2, 4, 8)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADER_SAFE = re.compile(r"[!-~]*")


class _EveryStatus(request.HTTPErrorProcessor):
    """Hands back every response as it is, so no redirect is followed."""

    def http_response(self, request: Any, response: Any) -> Any:
        return response

    https_response = http_response


class Endpoint:
    def __init__(self, url: str, key_variable: str | None, timeout: float) -> None:
        proxies = request.ProxyHandler({} if _host_of(url) in _LOOPBACK else None)
        self._opener = request.build_opener(_EveryStatus, proxies)
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._timeout = timeout
        self._key = os.environ.get(key_variable or KEY_VARIABLE, "").strip()
        if (key_variable and not self._key) or not _HEADER_SAFE.fullmatch(self._key):
            raise anna.InputError(
                "The chat player's key variable is unset, or holds something that is not a key.",
                f"Put the key in {KEY_VARIABLE}, or in another variable whose name you give as key_env.",
            )

    def complete(self, body: dict[str, Any]) -> tuple[str, str]:
        """Return the reply's text, and its `finish_reason`."""
        deadline = time.monotonic() + self._timeout
        try:
            status, data, asked_wait = self._post(body, deadline)
            for least_wait in _BUSY_WAITS:
                wait = max(least_wait, asked_wait)
                if status not in _BUSY or time.monotonic() + wait >= deadline:
                    break
                time.sleep(wait)
                status, data, asked_wait = self._post(body, deadline)
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", None) or error
            if isinstance(cause, TimeoutError):
                raise CommError(f"chat: no reply within {self._timeout:g} s") from None
            raise CommError(self._without_key(f"chat: {getattr(cause, 'strerror', None) or cause}")) from None
        if status != 200:
            raise CommError(self._without_key(f"chat: HTTP {status}: {_complaint(status, data)}"))
        text, finish_reason = _choice(data)
        return self._without_key(text), finish_reason

    def _post(self, body: dict[str, Any], deadline: float) -> tuple[int, bytes, float]:
        headers = {"Content-Type": "application/json", "User-Agent": "anna-go"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        post = request.Request(self._url, json.dumps(body).encode(), headers)
        response: HTTPResponse
        with self._opener.open(post, timeout=max(deadline - time.monotonic(), 0.001)) as response:
            data = bytearray()
            while chunk := response.read1(65536):
                data += chunk
                if len(data) > MAX_BODY_BYTES:
                    raise CommError(f"chat: the reply is longer than {MAX_BODY_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise TimeoutError
            return response.status, bytes(data), _seconds_until(response.headers.get("Retry-After", ""))

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _host_of(url: str) -> str:
    hint = f"Write it as chat:http://127.0.0.1:8080/v1. A key goes in the variable {KEY_VARIABLE}."
    if any(sign in url for sign in "@?#"):
        raise anna.InputError("The chat URL has a user, a query or a fragment, which would be logged.", hint)
    try:
        parts = urlsplit(url)
        is_http = parts.scheme in ("http", "https") and parts.port != 0 and _HEADER_SAFE.fullmatch(url)
        if is_http and parts.hostname and parts.hostname.encode("idna"):
            return parts.hostname
    except ValueError:
        pass
    raise anna.InputError("The chat player needs an http or https URL.", hint)


def _seconds_until(retry_after: str) -> float:
    """Read a Retry-After header, which holds seconds or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError, OSError):
        return 0


def _complaint(status: int, data: bytes) -> str:
    if status in (401, 403):  # such a body often quotes part of the key
        return "the key is missing or was refused"
    if 300 <= status < 400:
        return "redirects are not followed; give the final URL"
    try:
        return str(json.loads(data)["error"]["message"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return "no such endpoint; does the URL lack /v1?" if status == 404 else "the request failed"


def _choice(data: bytes) -> tuple[str, str]:
    try:
        choice = json.loads(data)["choices"][0]
        content = choice["message"].get("content") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        return text, str(choice.get("finish_reason"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise CommError("chat: the reply is not a chat completion") from None
