"""Which address a user may reach, and with which key. The key rules and the local-or-shared rule live here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

import dotenv

from toolwire.classroom import Classroom
from toolwire.folders import data_folder
from toolwire.i18n import N_, _
from toolwire.policy import MAX_BATCH_RUNS, MAX_SHARED_BATCH_RUNS, UsageError
from toolwire.providers.presets import PRESETS, SIMULATOR, Preset
from toolwire.wire.masking import Masker

TYPED = N_("the password field")
REMEMBERED = N_("this computer's saved keys")
LENT = N_("your teacher")
_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Found:
    value: str = field(repr=False)
    source: str


@dataclass(frozen=True)
class Endpoint:
    preset: Preset
    base_url: str
    key: str | None = field(repr=False)
    lent: bool = False  # the host's, so each request counts against a budget

    def masker(self, other_keys: Sequence[str] = ()) -> Masker:
        return Masker(other_keys, borrowed=self.key or "") if self.lent else Masker([*other_keys, self.key or ""])


@dataclass
class Access:
    """One user's standing. The default is the owner of this machine."""

    shared: bool = False
    typed_keys: dict[str, str] = field(default_factory=dict, repr=False)  # by provider
    typed_addresses: dict[str, str] = field(default_factory=dict)  # by provider; no other address gets its key
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    classroom: Classroom | None = None
    visitor: str = ""

    @property
    def is_teacher(self) -> bool:
        return self.classroom is not None and self.visitor in self.classroom.teachers

    def borrows(self, preset: Preset) -> bool:
        """Whether the host's key or server is used, because the teacher lends it and the visitor has no key."""
        room = self.classroom
        lent = room is not None and (self.is_teacher or (room.admits(self.visitor) and preset.name in room.lent))
        return lent and not (preset.hosted and self.typed_keys.get(preset.name))

    def presets(self) -> list[Preset]:
        """A visitor gets nothing that runs on the host's own network, unless it is lent."""
        return [p for p in PRESETS.values() if not self.shared or p.hosted or p is SIMULATOR or self.borrows(p)]

    def key(self, preset: Preset) -> Found | None:
        if self.borrows(preset):
            found = self._look_up(preset.key_variable)
            return found and Found(found.value, found.source if self.is_teacher else LENT)
        if typed := self.typed_keys.get(preset.name, "").strip():
            return Found(typed, TYPED)
        return None if self.shared else self._look_up(preset.key_variable)

    @property
    def most_runs(self) -> int:
        """In one comparison, probe or evaluation. Visitors share one processor."""
        return MAX_SHARED_BATCH_RUNS if self.shared else MAX_BATCH_RUNS

    def address(self, preset: Preset) -> str:
        """The provider's address as this machine is configured."""
        found = next(filter(None, map(self._look_up, preset.address_variables)), None)
        return found.value if found else preset.base_url

    def trusts(self, preset: Preset, base_url: str) -> bool:
        return base_url in ("", self.address(preset), self.typed_addresses.get(preset.name))

    def base_url(self, preset: Preset, base_url: str = "") -> str:
        if preset not in self.presets() or (self.shared and base_url):
            raise UsageError(_("This app is shared, so it reaches only the preset providers, at their own addresses."))
        return _checked_address(base_url or self.address(preset), preset)

    def endpoint(self, preset: Preset, base_url: str = "") -> Endpoint:
        address = self.base_url(preset, base_url)
        key = self.key(preset) if self.trusts(preset, base_url) else None
        if key and not (key.value.isascii() and key.value.isprintable()):
            message = _("The key from {source} has a character that no key has. Copy it again.")
            raise UsageError(message.format(source=_(key.source)))
        return Endpoint(preset, address, key.value if key else None, self.borrows(preset))

    def known_keys(self) -> list[str]:
        """Every key that this user could paste or a tool could print, so that all are masked."""
        sources = [] if self.shared else [values for _source, values in self._sources()]
        stored = (values.get(preset.key_variable) for values in sources for preset in PRESETS.values())
        return [key.strip() for key in (*self.typed_keys.values(), *stored) if key]

    def remember(self, preset: Preset) -> None:
        if self.shared:
            raise UsageError(_("This app is shared, so it saves no keys."))
        path = _remembered_file()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        dotenv.set_key(path, preset.key_variable, self.typed_keys[preset.name].strip())

    def remembered(self, preset: Preset) -> str | None:
        return None if self.shared else _read_env(_remembered_file()).get(preset.key_variable)

    def forget(self, preset: Preset) -> None:
        self.typed_keys.pop(preset.name, None)
        if self.remembered(preset):
            dotenv.unset_key(_remembered_file(), preset.key_variable)

    def _sources(self) -> list[tuple[str, Mapping[str, str | None]]]:
        # Secrets come first because Streamlit copies them into the environment.
        return [
            (N_("Streamlit secrets"), self.secrets),
            (N_("the environment"), os.environ),
            (".env", _read_env(Path(".env"))),
            (REMEMBERED, _read_env(_remembered_file())),
        ]

    def _look_up(self, variable: str) -> Found | None:
        found = (Found((values.get(variable) or "").strip(), source) for source, values in self._sources())
        return next((item for item in found if item.value), None)


def _remembered_file() -> Path:
    return data_folder() / "keys.env"


def _read_env(path: Path) -> Mapping[str, str | None]:
    if not path.is_file():
        return {}
    stat = path.stat()
    return _parse_env(path.absolute(), (stat.st_mtime_ns, stat.st_size))


@lru_cache(maxsize=8)
def _parse_env(path: Path, _version: tuple[int, int]) -> Mapping[str, str | None]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return dotenv.dotenv_values(stream=file)


def _checked_address(typed: str, preset: Preset) -> str:
    address = typed.strip()
    if not address:
        raise UsageError(_("Enter the server's address, such as http://localhost:8000/v1."))
    address = f"127.0.0.1{address}" if address.startswith(":") else address  # as OLLAMA_HOST may be
    has_scheme = "://" in address
    try:
        parts = urlsplit(address if has_scheme else f"http://{address}")
        port = parts.port
    except ValueError:
        raise UsageError(_("The address is not a URL. It should look like http://localhost:8000/v1.")) from None
    if parts.username or parts.password or parts.query or parts.fragment:
        raise UsageError(_("The address may not hold a password or a query. Give a key as the provider's key."))
    if parts.scheme not in ("http", "https") or not parts.hostname or any(c.isspace() for c in address):
        raise UsageError(_("The address is not a URL. It should look like http://localhost:8000/v1."))
    # OLLAMA_HOST also tells the server where to listen, so it is often a bare 0.0.0.0.
    host = parts.netloc.replace("0.0.0.0", "127.0.0.1") if parts.hostname == "0.0.0.0" else parts.netloc
    if preset.integration == "ollama" and not has_scheme and port is None:
        host += f":{_OLLAMA_PORT}"
    return f"{parts.scheme}://{host}{parts.path.rstrip('/').removesuffix('/chat/completions')}"
