"""Requests generated from the OpenAPI document, valid and invalid, get answers that it describes and never a 500."""

import hypothesis
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.feeds import themed

# In streams without a webhook, nothing can make the service call an address.
_LEFT_OUT = {"POST /v1/streams/{stream}/webhooks", "POST /v1/streams/{stream}/webhooks/{webhook}/test"}
_SEED, _EXAMPLES = 7, 12


def failures_of(operation, stream):
    failures, modes = [], schemathesis.GenerationMode

    @hypothesis.seed(_SEED)
    @hypothesis.settings(
        max_examples=_EXAMPLES, deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(operation.as_strategy(modes.POSITIVE) | operation.as_strategy(modes.NEGATIVE))
    def attempt(case):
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
