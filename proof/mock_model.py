"""A scripted model on the loopback interface. It implements the four streaming APIs that the harnesses use."""

import json
import threading
from collections.abc import Callable, Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from uuid import uuid4

LOOPBACK_ADDRESS = "127.0.0.1"
FINAL_REPLY = "done"

# A text, or the name and arguments of a tool call.
Reply = str | tuple[str, dict[str, Any]]
# The payload of a server-sent event.
Event = dict[str, Any] | str
Encoder = Callable[[Reply], Iterator[Event]]


def _encode_anthropic_messages(reply: Reply) -> Iterator[Event]:
    if isinstance(reply, str):
        content_block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": reply}
        stop_reason = "end_turn"
    else:
        name, arguments = reply
        content_block = {"type": "tool_use", "id": uuid4().hex, "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        stop_reason = "tool_use"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": uuid4().hex, "role": "assistant", "model": "mock", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": content_block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def _encode_openai_responses(reply: Reply) -> Iterator[Event]:
    if isinstance(reply, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    else:
        name, arguments = reply
        item = {"type": "function_call", "call_id": uuid4().hex, "name": name, "arguments": json.dumps(arguments)}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": uuid4().hex}}


def _encode_google_content(reply: Reply) -> Iterator[Event]:
    if isinstance(reply, str):
        part = {"text": reply}
    else:
        name, arguments = reply
        part = {"functionCall": {"name": name, "args": arguments}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "usageMetadata": {}}


def _encode_openai_chat(reply: Reply) -> Iterator[Event]:
    if isinstance(reply, str):
        delta = {"role": "assistant", "content": reply}
        finish_reason = "stop"
    else:
        name, arguments = reply
        function = {"name": name, "arguments": json.dumps(arguments)}
        tool_call = {"index": 0, "id": uuid4().hex, "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [tool_call]}
        finish_reason = "tool_calls"
    chunk = {"id": "mock", "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    yield chunk | {"choices": [{"index": 0, "delta": delta}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]}
    yield "[DONE]"


_ENCODERS_BY_PATH_SUFFIX: dict[str, Encoder] = {
    "/messages": _encode_anthropic_messages,
    "/responses": _encode_openai_responses,
    ":streamGenerateContent": _encode_google_content,
    "/chat/completions": _encode_openai_chat,
}


def _find_encoder(request_target: str) -> Encoder | None:
    # An absolute URL is a proxy request, which the mock must refuse.
    if not request_target.startswith("/"):
        return None
    path = request_target.partition("?")[0]
    for suffix, encoder in _ENCODERS_BY_PATH_SUFFIX.items():
        if path.endswith(suffix):
            return encoder
    return None


def _format_event(event: Event) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    if "type" in event:
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
    return f"data: {json.dumps(event)}\n\n"


def _iter_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _iter_strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _iter_strings(item)


def _is_conversation_turn(request: dict[str, Any]) -> bool:
    """An auxiliary request, such as one for a title, offers no tools or forces a particular one."""
    return bool(request.get("tools")) and not isinstance(request.get("tool_choice"), dict)


def start_mock_model(port: int, respond: Callable[[str], Reply]) -> ThreadingHTTPServer:
    """Serve on `port` in a daemon thread. `respond` receives the text of each conversation turn."""

    class RequestHandler(BaseHTTPRequestHandler):
        def log_message(self, format: str, *args: Any) -> None:
            """Disable the access log."""

        def do_GET(self) -> None:
            self.send_error(HTTPStatus.NOT_FOUND)

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length") or 0))
            encode_reply = _find_encoder(self.path)
            if encode_reply is None:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            request = json.loads(body)
            reply = respond("\n".join(_iter_strings(request))) if _is_conversation_turn(request) else FINAL_REPLY
            self.send_response(HTTPStatus.OK)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in encode_reply(reply):
                self.wfile.write(_format_event(event).encode())

    server = ThreadingHTTPServer((LOOPBACK_ADDRESS, port), RequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
