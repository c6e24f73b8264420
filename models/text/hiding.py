"""Finds markup, links, e-mail addresses and mentions, whose words are searchable but never topic words."""

import re

from models.kernel import kernel
from models.text.characters import (
    ALPHANUMERIC,
    CODE,
    DIGIT,
    EMAIL,
    HIDDEN,
    LETTER,
    LOWER,
    UPPER,
    Characters,
    pack,
    packed,
)

# Every repeat stops at the next opening of its own kind, so unclosed markup costs linear time.
_HTML = re.compile(
    r"""<(?:
        (script|style)\b (?:(?!</?\1)[^\0])*+ </\1>
      | !-- (?:(?!<!--|-->)[^\0])*+ -->
      | [/!?][a-z][^<>\0]*+>
      | [a-z][\w:.-]*+ (?: \s*+/?> | \s[^<>=\0]{1,40}+=[^<>\0]*+> | \s[\w:-]++=(?:"[^"<>\0]*+"?|[^\s<>\0]*+) )
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_BBCODE = re.compile(r"\[/?(?:url|img|quote|code|color|size|font|list)(?:=[^][\0]*+)?]", re.IGNORECASE)

_DOT, _AT, _COLON, _SLASH, _HYPHEN, _UNDERSCORE, _PLUS = map(ord, ".@:/-_+")
_NOT_IN_LINKS = tuple(map(ord, '<>"[]{}|'))
_WWW = pack("www.")[0]
_DOMAINS = pack("com org net gov edu info io co uk de fr ru cn jp br nl eu ly tv")
"""Endings that make a link of a host name with no scheme and no path."""


@kernel
def _name_start(characters: Characters, at: int) -> int:
    """The start of the host or mailbox name that ends before `at`."""
    while True:
        code = characters[at - 1] >> CODE
        joins = code in (_DOT, _HYPHEN, _UNDERSCORE, _PLUS)
        if not (characters[at - 1] & ALPHANUMERIC or (joins and characters[at - 2] & ALPHANUMERIC)):
            return at
        at -= 1


@kernel
def _name_end(characters: Characters, at: int) -> tuple[int, int]:
    """The end of the name that goes on at `at`, and where its last dot is, or 0."""
    dot = 0
    while True:
        code = characters[at] >> CODE
        if code in (_DOT, _HYPHEN, _UNDERSCORE, _PLUS) and characters[at + 1] & ALPHANUMERIC:
            dot = at if code == _DOT else dot
        elif not characters[at] & ALPHANUMERIC:
            return at, dot
        at += 1


@kernel
def _link_end(characters: Characters, at: int) -> int:
    while characters[at] & ALPHANUMERIC or (
        32 < characters[at] >> CODE < 127 and characters[at] >> CODE not in _NOT_IN_LINKS
    ):
        at += 1
    return at


@kernel
def _hide_addresses(characters: Characters) -> None:
    at = 1
    while at < len(characters):
        code = characters[at] >> CODE
        if code != _DOT and code != _AT and code != _COLON:
            at += 1
            continue
        start, stop, flags = at, at + 1, 0
        attached = characters[at - 1] & ALPHANUMERIC
        if code == _COLON and attached and characters[at + 1] >> CODE == _SLASH:
            if characters[at + 2] >> CODE == _SLASH:
                while characters[start - 1] & ALPHANUMERIC:
                    start -= 1
                stop, flags = _link_end(characters, at), HIDDEN
        elif code == _AT and not attached:
            while characters[stop] & ALPHANUMERIC or characters[stop] >> CODE == _UNDERSCORE:
                stop += 1
            if characters[stop] >> CODE == _DOT and characters[stop + 1] & LOWER:
                stop = _name_end(characters, stop)[0]
            flags = HIDDEN
        elif code == _AT:
            stop, dot = _name_end(characters, at + 1)
            if dot and characters[dot + 1] & LETTER:
                start, flags = _name_start(characters, at), HIDDEN | EMAIL
        elif code == _DOT and attached and characters[at + 1] & ALPHANUMERIC:
            start = _name_start(characters, at)
            stop, dot = _name_end(characters, at)
            after = characters[stop] >> CODE
            has_path = after == _SLASH or (after == _COLON and characters[stop + 1] & DIGIT != 0)
            if packed(characters, start, at + 1) == _WWW or (
                has_path and stop - dot > 2 and characters[dot + 1] & LOWER
            ):
                stop, flags = _link_end(characters, stop), HIDDEN
            elif packed(characters, dot + 1, stop) in _DOMAINS:
                if characters[start] & UPPER:  # "Amazon.com" is a name
                    start = at
                flags = HIDDEN
        if flags:
            for inside in range(start, stop):
                characters[inside] |= flags
        at = stop


def hide(source: str, characters: Characters) -> None:
    """Set HIDDEN and EMAIL in the characters of `source`."""
    for opening, markup in (("<", _HTML), ("[", _BBCODE)):
        if opening in source:
            for match in markup.finditer(source):
                characters[match.start() : match.end()] |= HIDDEN
    _hide_addresses(characters)
