"""A language or vision-language model as a player."""

import base64
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

import anna
from anna_go.board import Board
from anna_go.player import CommError, Rejection
from anna_go.players import prompt
from anna_go.players.endpoint import Endpoint
from anna_go.players.picture import png
from anna_go.text import one_line

_CUTS = {
    "length": "a token limit; raise max_tokens or max_completion_tokens, or the server's context size",
    "content_filter": "the endpoint's content filter",
}


class _Options(BaseModel, extra="forbid", allow_inf_nan=False):
    model: str | None = None
    board: Literal["text", "picture"] = "text"
    temperature: float | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    max_completion_tokens: int | None = Field(default=None, ge=1)
    key_env: str | None = None


class ChatPlayer:
    """A player that asks a chat endpoint for its moves. `spec` is `URL[,NAME=VALUE]...`."""

    def __init__(self, spec: str, timeout: float) -> None:
        url, *assignments = (each.strip() for each in spec.split(","))
        try:
            self._options = _Options.model_validate(dict(each.partition("=")[::2] for each in assignments))
        except ValidationError as error:  # what was typed is not repeated: it might be the key
            name, problem = error.errors()[0]["loc"][0], error.errors()[0]["msg"]
            known = name in _Options.model_fields
            raise anna.InputError(
                f"The chat player's {name}: {problem}."
                if known
                else "The chat player has an unknown option.",
                f"Write chat:URL,NAME=VALUE with these names: {', '.join(_Options.model_fields)}.",
            ) from None
        self._endpoint = Endpoint(url, self._options.key_env, timeout)

    def offer(self, board: Board, komi: float, rejected: Sequence[Rejection] = ()) -> str:
        messages = [{"role": "user", "content": self._position(board, komi)}]
        for text, code in rejected:
            messages.append({"role": "assistant", "content": one_line(text) or "(nothing)"})
            messages.append({"role": "user", "content": prompt.correction(code, board.size)})
        request = self._options.model_dump(exclude={"board", "key_env"}, exclude_none=True)
        reply, finish_reason = self._endpoint.complete(request | {"messages": messages})
        if finish_reason not in _CUTS:
            return prompt.move_in(reply)
        if move := prompt.move_before_cut(reply):
            return move
        raise CommError(f"chat: the reply was cut off before its move by {_CUTS[finish_reason]}")

    def close(self) -> None:
        pass

    def _position(self, board: Board, komi: float) -> Any:
        if self._options.board == "text":
            return prompt.question(board, komi)
        picture = "data:image/png;base64," + base64.b64encode(png(board)).decode()
        return [
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "text", "text": prompt.question(board, komi, pictured=True)},
        ]
