import os
import re

import pytest
from hypothesis import settings

from tests.support.server import Server
from toolwire.providers.presets import PRESETS

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=120, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=5000, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session", autouse=True)
def no_real_providers():
    """No test may find the developer's keys, or reach any provider that it did not start."""
    with Server() as nobody, pytest.MonkeyPatch.context() as environment:
        for name in list(os.environ):
            if re.search(r"_API_KEY$|_proxy$|^(OPENAI|LANGSMITH|LANGCHAIN|STREAMLIT)_", name, re.IGNORECASE):
                environment.delenv(name)
        for preset in PRESETS.values():
            for variable in preset.address_variables if preset.base_url else ():
                environment.setenv(variable, nobody.url)
        environment.setenv("TOOLWIRE_LANGUAGE", "en")
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The data folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOOLWIRE_HOME", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def server():
    with Server() as started:
        yield started


@pytest.fixture(params=[False, True], ids=["invoke", "stream"])
def stream(request):
    return request.param


@pytest.fixture
def drop_tool(home):
    def drop(source, name="mine.py"):
        (home / "tools").mkdir(parents=True, exist_ok=True)
        head = "from langchain_core.tools import tool\n" if name.endswith(".py") else ""
        (home / "tools" / name).write_text(head + source, encoding="utf-8")

    return drop
