"""Requests generated from the OpenAPI document, valid and invalid, get answers that it describes and never a 500."""

import re
from urllib.parse import quote

import hypothesis
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.feeds import themed

# In streams without a webhook, nothing can make the service call an address.
_LEFT_OUT = {"POST /v1/streams/{stream}/webhooks", "POST /v1/streams/{stream}/webhooks/{webhook}/test"}
_SEED, _EXAMPLES = 7, 10
_AWKWARD_TEXTS = ["", "\0", "a:\0", "-1", "9" * 30, str(2**31), "nan", "1e999", "0001", "9999-12-31", "9999999y", "'%_"]
_AWKWARD_JSON = ['"\\u0000"', '"\\ud800"', '["\\ud800"]', '[["\\u0000"]]', "NaN", "1e999", "9" * 30, str(2**31), "null"]


def failures_of(operation, stream):
    failures, modes = [], schemathesis.GenerationMode

    @hypothesis.seed(_SEED)
    @hypothesis.settings(
        max_examples=_EXAMPLES, deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(
        operation.as_strategy(modes.POSITIVE) | operation.as_strategy(modes.NEGATIVE), hypothesis.strategies.randoms()
    )
    def attempt(case, draw):
        # With many random parameters, one would nearly always be refused before the others were used.
        case.query = dict(draw.sample(sorted((case.query or {}).items()), min(len(case.query or {}), 2)))
        hypothesis.assume(len(str(case.query).encode(errors="replace")) < 10_000)  # a URL's limit is 64 KB
        if "{stream}" in operation.path:
            case.path_parameters["stream"] = stream
        try:
            case.call_and_validate(checks=[not_a_server_error, content_type_conformance, response_schema_conformance])
        except FailureGroup as failure:
            failures.append(failure.message)

    attempt()
    return failures[:1]


def test_generated_requests(either_service):
    to_read, to_change = (either_service.stream().load(themed(count, minutes=60)) for count in (600, 60))
    document = schemathesis.openapi.from_url(f"{either_service.url}/openapi.json")
    operations = [found.ok() for found in document.get_all_operations()]
    assert {operation.label for operation in operations} > _LEFT_OUT
    operations.sort(key=lambda operation: operation.label == "DELETE /v1/streams/{stream}")

    failures = [
        failure
        for operation in operations
        if operation.label not in _LEFT_OUT
        for failure in failures_of(operation, (to_read if operation.method == "get" else to_change).name)
    ]

    assert not failures, "\n".join(failures)


def awkward_requests(path, operation, schemas):
    """A URL and a body, for each parameter and each field in turn."""
    plain = re.sub(r"\{.*?\}", "1", path)
    for parameter in operation.get("parameters", []):
        for text in map(quote, _AWKWARD_TEXTS):
            if parameter["in"] == "query":
                yield f"{plain}?{parameter['name']}={text}", None
            elif parameter["name"] != "stream" and text:
                yield re.sub(r"\{.*?\}", text, path), None
    for name in re.findall(r"schemas/(\w+)", str(operation.get("requestBody"))):
        for field in schemas[name]["properties"]:
            yield from ((plain, f'{{"{field}": {value}}}') for value in _AWKWARD_JSON)


def test_values_that_trouble_parsers_and_databases(deployed_service):
    http, failures = deployed_service.http, []
    stream, document = deployed_service.stream().load(themed(300, minutes=60)), http.get("/openapi.json").json()

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if f"{method.upper()} {path}" not in _LEFT_OUT:
                own = path.replace("{stream}", stream.name)
                for url, body in awkward_requests(own, operation, document["components"]["schemas"]):
                    reply = http.request(method, url, content=body, headers={"Content-Type": "application/json"})
                    failures += [f"{method} {url} {body}"] * reply.is_server_error

    stream.call("DELETE")
    assert not failures, "\n".join(failures)
