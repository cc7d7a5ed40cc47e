"""Makes `urllib.request` work, over wasi:http."""

import io
from email.message import Message
from http.client import responses
from typing import Any
from urllib.error import URLError
from urllib.request import BaseHandler, Request, build_opener, install_opener
from urllib.response import addinfourl

from componentize_py_types import Err
from wit_world.imports import outgoing_handler, streams
from wit_world.imports import wasi_http_types as wasi

# urllib adds these, but WASI leaves them to the host.
SET_BY_HOST = {"host", "connection", "transfer-encoding"}
# The most that WASI takes in one blocking write.
WRITE_BYTES = 4096
READ_BYTES = 1 << 16


class Handler(BaseHandler):
    handler_order = 400  # Ahead of urllib's own, which opens a socket.

    def http_open(self, request: Request) -> addinfourl:
        try:
            return _send(request)
        except Err as failure:
            raise URLError(f"{request.host}: {_explain(failure.value)}") from None

    https_open = http_open


def install() -> None:
    install_opener(build_opener(Handler))


def _send(request: Request) -> addinfourl:
    data: Any = request.data or b""
    body = bytes(data) if isinstance(data, bytes | bytearray | memoryview) else b"".join(data)
    outgoing = _start(request)
    outgoing_body = outgoing.body()
    future = outgoing_handler.handle(outgoing, _options(request.timeout))
    try:
        with outgoing_body.write() as stream:
            for start in range(0, len(body), WRITE_BYTES):
                stream.blocking_write_and_flush(body[start : start + WRITE_BYTES])
        wasi.OutgoingBody.finish(outgoing_body, None)
    except Err:
        pass  # The host or the server stopped listening, and the outcome says why.
    with future.subscribe() as ready:
        ready.block()
    outcome = future.get().value
    if isinstance(outcome, Err):
        raise outcome
    return _receive(outcome.value, request.full_url)


def _start(request: Request) -> Any:
    headers = [
        (name, str(value).encode("latin-1"))
        for name, value in request.header_items()
        if name.lower() not in SET_BY_HOST
    ]
    outgoing = wasi.OutgoingRequest(wasi.Fields.from_list(headers))
    outgoing.set_method(wasi.Method_Other(request.get_method()))
    outgoing.set_scheme(wasi.Scheme_Https() if request.type == "https" else wasi.Scheme_Http())
    outgoing.set_authority(request.host)
    outgoing.set_path_with_query(("" if request.selector[:1] == "/" else "/") + request.selector)
    return outgoing


def _options(seconds: object) -> Any:
    if not isinstance(seconds, int | float):
        return None
    options, nanoseconds = wasi.RequestOptions(), int(seconds * 1e9)
    options.set_connect_timeout(nanoseconds)
    options.set_first_byte_timeout(nanoseconds)
    options.set_between_bytes_timeout(nanoseconds)
    return options


def _receive(response: Any, url: str) -> addinfourl:
    headers, content = Message(), io.BytesIO()
    with response.headers() as fields:
        for name, value in fields.entries():
            headers[name] = value.decode("latin-1")
    with response.consume() as body, body.stream() as stream:
        try:
            while True:
                content.write(stream.blocking_read(READ_BYTES))
        except Err as end:
            if not isinstance(end.value, streams.StreamError_Closed):
                raise URLError(f"{url}: {end.value.value.to_debug_string()}") from None
    content.seek(0)
    status = response.status()
    result: Any = addinfourl(content, headers, url, status)
    result.msg = result.reason = responses.get(status, "")
    return result  # type: ignore[no-any-return]


def _explain(error: object) -> str:
    if error is None:
        return "the URL or the method has a character that must be escaped"
    name, detail = type(error).__name__.removeprefix("ErrorCode_"), getattr(error, "value", None)
    return name if detail is None else f"{name}: {detail}"
