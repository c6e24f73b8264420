import pytest

from tests.cluster import batches_with_replacements, results, send


@pytest.fixture(scope="session")
def batches():
    return batches_with_replacements(45, 60)


@pytest.fixture(scope="session")
def unbroken(service, batches):
    """The results of a run without faults, on embedded storage."""
    stream = service.stream()
    send(stream, batches)
    found = results(stream)
    assert (found["account"]["stored"], found["account"]["replaced"]) == (2700, 44)
    assert sorted(document["id"] for document in found["documents"]) == [f"d{number:06}" for number in range(2700)]
    assert len(found["topics"]) > 3
    return found
