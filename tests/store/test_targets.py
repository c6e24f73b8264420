"""The guard as a function. The resolver is a stand-in, and nothing here opens a connection."""

import pytest

from store.errors import InvalidError
from store.webhooks.targets import RefusedTargetError, origin, parse_url, safe_addresses

PUBLIC = "93.184.216.34"
URL = parse_url("https://hooks.example/services/s3cret")


@pytest.mark.parametrize(
    "address",
    [
        *["127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"],
        *["192.0.0.100", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1", "fe80::1%eth0", "fd00::1", "fec0::1"],
        *["ff02::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::", "2001::1"],
    ],
)
def test_a_name_with_any_address_that_is_not_public_is_refused(address):
    with pytest.raises(RefusedTargetError, match=r"--allow-webhook-host hooks\.example$") as refusal:
        safe_addresses(URL, ["other.example"], lambda _: [PUBLIC, address])
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("address", [PUBLIC, "2606:2800:220:1::1", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"])
def test_a_public_address_passes_after_one_lookup(address):
    asked = []
    assert safe_addresses(URL, [], lambda host: asked.append(host) or [address]) == [address]
    assert asked == ["hooks.example"]


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("http://Chat.Internal./x", "chat.internal"),
        ("http://chat.internal:8065/x", " CHAT.internal"),
        ("http://[fd00::1]/", "[fd00::1]"),
        ("http://[fd00::1]/", "fd00::1"),
        ("http://bücher.example/", "bücher.example"),
    ],
)
def test_an_allowed_host_passes_however_it_is_typed(url, allowed):
    assert safe_addresses(parse_url(url), [allowed], lambda _: ["10.0.0.1"]) == ["10.0.0.1"]


@pytest.mark.parametrize(
    "url", ["http://chat.internal.example/", "http://a.chat.internal/", "http://chat.internal@other.example/"]
)
def test_allowing_a_host_allows_no_other(url):
    with pytest.raises(RefusedTargetError):
        safe_addresses(parse_url(url), ["chat.internal"], lambda _: ["10.0.0.1"])


@pytest.mark.parametrize(
    "url",
    [
        *["", "hooks.example/s3cret", "ftp://hooks.example/s3cret", "file:///s3cret", "http:///s3cret"],
        *["http://a b/s3cret", "http://a..b/s3cret", "http://a:0/s3cret", "http://a:99999/s3cret", "http://a:s3cret"],
        *["http://a/s3cret\r\nx: y", "http://a/s3cret\x00", "http://a/s3cret\ud800"],
        *[f"http://{'a' * 64}.example/s3cret", "http://a/s3cret" + "x" * 2048, "http://a/s3cret" + "é" * 1000],
    ],
    ids=lambda url: ascii(url[:30]),
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(InvalidError, match="must look like") as refusal:
        parse_url(url)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("rest", ["h.example:81/s3cret", "h.example:81?key=s3cret", "me:s3cret@h.example:81"])
def test_only_the_origin_is_shown(rest):
    assert origin(parse_url(f" https://{rest}\n")) == "https://h.example:81/…"
