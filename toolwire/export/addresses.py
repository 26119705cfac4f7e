"""Where exported code should send its requests: a simulated run's go to the provider that it imitates."""

from urllib.parse import urlsplit

from toolwire.providers.recipe import preset_of
from toolwire.record import Request, Run
from toolwire.wire.request import ENDPOINT


def real_url(run: Run, request: Request) -> str:
    if not run.simulated:
        return request.url
    return preset_of(run.setup).base_url + urlsplit(request.url).path.removeprefix("/v1")


def real_base_url(run: Run) -> str:
    if not run.rounds:
        return run.setup.base_url or preset_of(run.setup).base_url
    return ENDPOINT.sub("", real_url(run, run.rounds[0].request))
