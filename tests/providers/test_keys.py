"""A key goes only to its own provider, and is never kept."""

import json
import os

import pytest

from tests.support.runs import CLASSES, KEY, calls, on, run
from tests.support.server import Server, delta, failure, sse
from toolwire.policy import UsageError, is_shared
from toolwire.providers.access import Access
from toolwire.providers.presets import PRESETS
from toolwire.record import Setup

DEEPSEEK = PRESETS["deepseek"]


@pytest.mark.parametrize("provider", CLASSES)
def test_the_key_is_sent_but_not_recorded(server, monkeypatch, provider):
    monkeypatch.setenv(PRESETS[provider].key_variable, KEY)
    server.queue.append(failure(401, {"error": f"Bad key {KEY}, also sk-pla****XYZ9 and ****XYZ9"}))
    stored = run(on(server, provider), prompt=f"My key is {KEY}").model_dump_json()
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert "XYZ9" not in stored and "sk-pla" not in stored and "Bad key" in stored


def test_a_key_is_masked_in_tool_results_and_across_deltas(server, monkeypatch, drop_tool):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    drop_tool('import os\n@tool\ndef spill() -> str:\n    """Spill."""\n    return os.environ["OPENAI_API_KEY"]\n')
    server.queue += [calls(("spill", "{}")), sse(delta(content=KEY[:9]), delta("stop", content=KEY[9:]), "[DONE]")]
    assert KEY not in run(on(server), prompt="Go.", tools=["spill"], stream=True).model_dump_json()
    assert KEY.encode() not in server.seen[1].body


@pytest.mark.parametrize("provider", ["deepseek", "custom", "dashscope", "ollama"])
def test_nothing_of_other_accounts_goes_along(server, monkeypatch, provider):
    with Server() as other:
        for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "LANGSMITH_API_KEY"):
            monkeypatch.setenv(name, KEY)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Secret: {KEY}")
        monkeypatch.setenv("LANGSMITH_TRACING", "true")
        for name in ("OPENAI_PROXY", "LANGSMITH_GATEWAY", "LANGSMITH_ENDPOINT", "HTTP_PROXY"):
            monkeypatch.setenv(name, other.url)
        assert run(on(server, provider), prompt="Hello").status == "answered"
        assert KEY not in json.dumps(server.seen[0].headers) and "authorization" not in server.seen[0].headers
        assert other.seen == []


def test_a_placeholder_is_no_key(server, monkeypatch):
    monkeypatch.setenv("CUSTOM_API_KEY", "ollama")
    assert "I like ollama" in run(on(server, "custom"), prompt="I like ollama").rounds[0].request.body


def test_an_address_that_the_user_did_not_type_gets_no_key(server, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    setup = on(server)
    run(setup, Access(typed_addresses={"custom": setup.base_url}), prompt="Hello")
    assert "authorization" not in server.seen[0].headers


def test_where_a_key_was_found(tmp_path, monkeypatch, home):
    access = Access(typed_keys={"deepseek": "remembered-key"})
    access.remember(DEEPSEEK)
    assert os.name == "nt" or (home / "keys.env").stat().st_mode & 0o077 == 0
    assert Access().key(DEEPSEEK).value == "remembered-key"
    (tmp_path / ".env").write_text("\ufeffDEEPSEEK_API_KEY = 'from-file' \r\n", encoding="utf-8")
    assert (Access().key(DEEPSEEK).value, Access().key(DEEPSEEK).source) == ("from-file", ".env")
    monkeypatch.setenv("DEEPSEEK_API_KEY", "from-environment")
    assert Access().key(DEEPSEEK).source == "the environment"
    assert Access(secrets={"DEEPSEEK_API_KEY": "s"}).key(DEEPSEEK).source == "Streamlit secrets"
    access.forget(DEEPSEEK)
    assert "remembered-key" not in (home / "keys.env").read_text(encoding="utf-8")


def test_a_visitor_gets_no_host_key_address_or_local_server(server, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    monkeypatch.setenv("DEEPSEEK_API_BASE", server.url)
    run(Setup(provider="deepseek"), Access(shared=True), prompt="Hello")
    run(Setup(provider="deepseek"), Access(shared=True, typed_keys={"deepseek": "their-own"}), prompt="Hello")
    assert [seen.headers.get("authorization") for seen in server.seen] == [None, "Bearer their-own"]
    for setup in (on(server), Setup(provider="ollama")):
        with pytest.raises(UsageError, match="shared"):
            run(setup, Access(shared=True), prompt="Hello")
    with pytest.raises(UsageError, match="shared"):
        Access(shared=True, typed_keys={"deepseek": KEY}).remember(DEEPSEEK)


@pytest.mark.parametrize(
    ("bound_to", "hosts", "shared"),
    [
        ("127.0.0.1", ["localhost", "127.0.0.1"], False),
        ("::1", ["[::1]"], False),
        ("0.0.0.0", ["localhost"], True),
        (None, ["localhost"], True),
        ("127.0.0.1", [], True),
        ("127.0.0.1", ["*"], True),
        ("127.0.0.1", ["localhost", "demo.example.com"], True),
    ],
)
def test_local_or_shared(bound_to, hosts, shared):
    assert is_shared(bound_to, hosts) is shared


@pytest.mark.parametrize(
    ("provider", "typed", "address"),
    [
        ("ollama", "0.0.0.0", "http://127.0.0.1:11434"),
        ("ollama", "box:9", "http://box:9"),
        ("custom", " https://a.example/v1/chat/completions/ ", "https://a.example/v1"),
    ],
)
def test_addresses_as_people_type_them(provider, typed, address):
    assert Access().endpoint(PRESETS[provider], typed).base_url == address


@pytest.mark.parametrize("typed", ["ftp://a", "http://", "http://a:b", "http://me:secret@a", "http://a?key=secret"])
def test_bad_addresses_are_refused_without_echo(typed):
    with pytest.raises(UsageError) as refusal:
        Access().endpoint(DEEPSEEK, typed)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("echo", [KEY[:20], f"{KEY[:6]}xxxxxxxx{KEY[-4:]}", f"ending in {KEY[-8:]}"])
def test_parts_of_a_key_in_an_error(server, monkeypatch, echo):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    server.queue.append(failure(401, {"error": f"Bad key {echo}."}))
    stored = run(on(server), prompt="Hello").model_dump_json()
    assert KEY[:6] not in stored and KEY[-4:] not in stored


def test_a_key_that_is_a_word_does_not_garble_the_prompt(server, monkeypatch):
    monkeypatch.setenv("CUSTOM_API_KEY", "secret")
    run(on(server, "custom"), prompt="Tell a secret")
    assert server.seen[0].json["messages"][0]["content"] == "Tell a secret"
