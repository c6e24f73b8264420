"""Errors as RFC 9457 problem documents."""

import reprlib
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from app.reading.times import TimeError
from models.periods import IntervalError, TooManyPeriodsError
from store.errors import InvalidError, TopictideError

MEDIA_TYPE = "application/problem+json"
_RETRY_AFTER = {429: "1", 503: "2"}
_short = reprlib.Repr()
_short.maxstring = _short.maxother = 80


class Rejection(BaseModel):
    index: int
    """The item's place in the batch, from 0; in a file, its line number."""
    reason: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    rejected: list[Rejection] | None = None


class RejectedItemsError(InvalidError):
    def __init__(self, detail: str, rejected: list[Rejection]) -> None:
        super().__init__(detail)
        self.rejected = rejected


def shown(value: object) -> str:
    """A user's value, short enough for a message."""
    return _short.repr(value)


def problem(
    status: int, detail: str, rejected: list[Rejection] | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    printable = detail.encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=printable, rejected=rejected)
    retry = {"Retry-After": _RETRY_AFTER[status]} if status in _RETRY_AFTER else {}
    return Response(body.model_dump_json(exclude_none=True), status, {**retry, **(headers or {})}, MEDIA_TYPE)


def _explain(errors: Sequence[Any]) -> str:
    sentences = []
    for error in errors[:5]:
        place = ".".join(str(step) for step in error["loc"][1:] if "[" not in str(step)) or error["loc"][0]
        message = error["msg"].removeprefix("Value error, ").rstrip(".")
        if error["type"] == "extra_forbidden":
            message = "this field is unknown. Check its spelling against /docs"
        elif error["type"] == "json_invalid":
            place, message = "body", f"not valid JSON at character {place}"
        elif error["type"] not in ("missing", "value_error"):
            message += f", not {shown(error['input'])}"
        sentences.append(f"{place}: {message}.")
    return " ".join(sentences)


async def _answer(request: Request, error: Exception) -> Response:
    match error:
        case TopictideError():
            return problem(error.status, str(error), getattr(error, "rejected", None))
        case RequestValidationError() | ValidationError():
            return problem(422, _explain(error.errors()))
        case HTTPException(status_code=404 | 405):
            detail = f"There is no route {request.method} {shown(request.url.path)}. /docs lists the routes."
            return problem(error.status_code, detail, headers=error.headers)
        case HTTPException():
            return problem(error.status_code, error.detail, headers=error.headers)
        case TimeError() | IntervalError() | TooManyPeriodsError():
            return problem(422, str(error))
    return problem(500, "The service failed on this request. Its log says where.")


def answer_with_problems(api: FastAPI) -> None:
    expected = (TopictideError, RequestValidationError, HTTPException, TimeError, IntervalError, TooManyPeriodsError)
    for kind in (*expected, ValidationError, Exception):
        api.add_exception_handler(kind, _answer)
