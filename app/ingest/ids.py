"""A document's id in a URL."""

from starlette.convertors import PathConvertor, register_url_convertor


class _AnyText(PathConvertor):
    regex = "(?s:.*)"  # a plain path stops at a line break, and so would name another document


register_url_convertor("text", _AnyText())
DOCUMENT_PATH = "/documents/{id:text}"
