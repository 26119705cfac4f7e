"""Where exported code sends its requests, and whether a key goes along."""

from contextlib import suppress
from urllib.parse import urlsplit

from toolwire.policy import UsageError
from toolwire.providers.access import Access
from toolwire.providers.recipe import preset_of
from toolwire.record import Request, Run
from toolwire.wire.request import ENDPOINT, read_request

NO_KEY = "# No key is sent, because this address is neither the provider's nor the one now typed for it."


def real_url(run: Run, request: Request) -> str:
    """A simulated run's requests go to the provider that it imitates."""
    if not run.simulated:
        return request.url
    preset = preset_of(run.setup)
    at_beta = preset.integration == "deepseek" and read_request(request).strict
    base_url = preset.base_url.replace("/v1", "/beta") if at_beta else preset.base_url
    return base_url + "/" + urlsplit(request.url).path.removeprefix("/v1").lstrip("/")


def real_base_url(run: Run) -> str:
    if not run.rounds:
        return run.setup.base_url or preset_of(run.setup).base_url
    return ENDPOINT.sub("", real_url(run, run.rounds[0].request))


def gets_the_key(url: str, run: Run, access: Access) -> bool:
    """By the address alone, since a file can claim anything else about a run."""
    preset = preset_of(run.setup)
    trusted = [preset.base_url]
    for address in ("", access.typed_addresses.get(preset.name, "")):
        with suppress(UsageError):
            trusted.append(access.base_url(preset, address))
    return _root(url) in map(_root, trusted)


def _root(url: str) -> str:
    """Not only the host, because a gateway may have the account in its path."""
    return ENDPOINT.sub("", url).removesuffix("/v1").removesuffix("/beta")
