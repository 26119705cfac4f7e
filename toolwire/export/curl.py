"""A round's request as a curl command. The body is sent byte for byte, and the key is read from the environment."""

import re
import shlex

from toolwire.export.addresses import NO_KEY, gets_the_key, real_url
from toolwire.providers.access import Access
from toolwire.providers.recipe import preset_of
from toolwire.record import Request, Run


def _opening(run: Run, request: Request, access: Access) -> tuple[list[str], str | None]:
    """The comments to begin with, and the variable that holds the key."""
    preset = preset_of(run.setup)
    comments = [f"# The run was simulated. This command calls the real {preset.title}."] * run.simulated
    if not (preset.hosted or "authorization" in request.headers):
        return comments, None
    if not gets_the_key(real_url(run, request), run, access):
        return [*comments, NO_KEY], None
    return comments, preset.key_variable


def bash_command(run: Run, request: Request, access: Access) -> str:
    comments, variable = _opening(run, request, access)
    parts = [
        # Through a pipe, because one argument may be no longer than 128 kB.
        f"printf %s {shlex.quote(request.body)} |\ncurl -sS -N -g --url {shlex.quote(real_url(run, request))}",
        "-H 'Content-Type: application/json'",
        *([f'-H "Authorization: Bearer ${variable}"'] if variable else []),
        "--data-binary @-",
    ]
    return "\n".join([*comments, " \\\n  ".join(parts)])


def _powershell_text(text: str) -> str:
    """PowerShell ends a string at a curly quote too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def powershell_command(run: Run, request: Request, access: Access) -> str:
    comments, variable = _opening(run, request, access)
    parts = [
        f"curl.exe -sS -N -g --url {_powershell_text(real_url(run, request))}",
        "-H 'Content-Type: application/json'",
        *([f'-H "Authorization: Bearer $env:{variable}"'] if variable else []),
        '--data-binary "@$body"',
    ]
    # Through a file, because Windows PowerShell mangles quotes in arguments and Chinese in pipes.
    write = f"[IO.File]::WriteAllText($body, {_powershell_text(request.body)})"
    return "\n".join(
        [*comments, "$body = [IO.Path]::GetTempFileName()", write, " `\n  ".join(parts), "Remove-Item $body"]
    )
