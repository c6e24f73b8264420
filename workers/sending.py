"""One signed request to one receiver."""

import asyncio
import base64
import socket
import ssl
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from http import HTTPStatus

import httpx2
import standardwebhooks

from models.arrays import SECOND
from store.webhooks.outbox import ATTEMPT_SECONDS, Outcome
from store.webhooks.registry import Webhook
from store.webhooks.targets import RefusedTargetError, Resolver, parse_url, safe_addresses, system_resolver

MOST_AT_ONCE = 256
_CONNECT_SECONDS = 4


class Sender:
    """Uses the HTTP library's bare transport, which follows no redirect, reads no proxy setting and logs no URL."""

    def __init__(self, allowed_hosts: Sequence[str], resolve: Resolver = system_resolver) -> None:
        self._allowed_hosts = allowed_hosts
        self._resolve = resolve
        # A lookup cannot be cancelled, so slow ones must not use up the threads that anything else needs.
        self._lookups = ThreadPoolExecutor(MOST_AT_ONCE, "lookup")

    async def send(self, webhook: Webhook, message: str, body: bytes) -> Outcome:
        url = parse_url(webhook.url)
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                *others, last = await asyncio.get_running_loop().run_in_executor(
                    self._lookups, safe_addresses, url, self._allowed_hosts, self._resolve
                )
                headers = _headers(url, webhook.secret, message, body)
                for address in others:
                    with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                        return await self._post(url, address, headers, body)
                return await self._post(url, last, headers, body)
        except RefusedTargetError as error:
            return Outcome(error=str(error))
        except socket.gaierror:
            return Outcome(error=f"The host {url.host} was not found. Check its spelling.")
        except TimeoutError:
            return Outcome(error=f"The receiver did not answer within {ATTEMPT_SECONDS} seconds.")
        except (httpx2.TransportError, OSError) as error:
            return Outcome(error=_explain(error, url))

    def close(self) -> None:
        self._lookups.shutdown(wait=False, cancel_futures=True)

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        return httpx2.create_ssl_context()

    async def _post(self, url: httpx2.URL, address: str, headers: dict[str, str], body: bytes) -> Outcome:
        """The certificate is checked against the name, though the connection is made to the address."""
        extensions = {"sni_hostname": url.raw_host.decode().removesuffix("."), "timeout": {"connect": _CONNECT_SECONDS}}
        pinned = url.copy_with(host=address, userinfo=b"")
        async with httpx2.AsyncHTTPTransport(verify=self._trust) as transport:
            response = await transport.handle_async_request(
                httpx2.Request("POST", pinned, headers=headers, content=body, extensions=extensions)
            )
            await response.aclose()
        if response.is_success:
            return Outcome(response.status_code)
        error = f"The receiver answered {response.status_code}."
        if response.is_redirect:
            error += " Redirects are not followed: create a webhook with the final URL."
        elif response.status_code == HTTPStatus.GONE:
            error += " The webhook is now paused."
        return Outcome(response.status_code, error, retry_after(response.headers.get("retry-after", "")))


def _headers(url: httpx2.URL, secret: str, message: str, body: bytes) -> dict[str, str]:
    moment = datetime.now(UTC)
    headers = {
        "host": url.netloc.decode(),
        "user-agent": "Topictide",
        "content-type": "application/json",
        "webhook-id": message,
        "webhook-timestamp": str(int(moment.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(secret).sign(message, moment, body),
    }
    if url.userinfo:
        headers["authorization"] = "Basic " + base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
    return headers


def retry_after(header: str) -> int:
    """The wait that a Retry-After header asks for, as seconds or as a date. Nonsense asks for none."""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(header)
        seconds = mktime_tz(date) - datetime.now(UTC).timestamp() if date else float(header)
        return max(int(seconds * SECOND), 0)
    return 0


def _explain(error: BaseException, url: httpx2.URL) -> str:
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"The certificate of {url.host} is not trusted. For a private authority, set SSL_CERT_FILE."
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return f"No {'TLS ' if cause else ''}connection could be made to {url.netloc.decode()}."
    return "The receiver closed the connection, or did not answer in HTTP."
