"""What changed between two versions of a document."""


def changed_text(old: str, new: str) -> str:
    """The lines that only one version has."""
    before, after = dict.fromkeys(old.splitlines()), dict.fromkeys(new.splitlines())
    return "\n".join([line for line in after if line not in before] + [line for line in before if line not in after])
