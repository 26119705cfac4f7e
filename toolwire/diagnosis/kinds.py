"""Every kind of finding: whose fault it is and how it is told. A finding is worded only when it is shown."""

from collections import defaultdict
from dataclasses import dataclass, field

from toolwire.i18n import N_, _
from toolwire.record import Finding, Party

PARTIES: dict[Party, str] = {
    "request": N_("Your request"),
    "provider": N_("The provider"),
    "model": N_("The model"),
    "langchain": N_("LangChain"),
    "tool": N_("Your tool"),
    "network": N_("The network"),
}


@dataclass(frozen=True)
class Kind:
    party: Party
    what: str
    remedy: str
    cases: dict[str, tuple[str, str | None]] = field(default_factory=dict)  # another `what`, and perhaps `remedy`


def word(finding: Finding) -> tuple[str, str]:
    """What happened, and what to do about it."""
    kind = KINDS.get(finding.code)
    if kind is None:
        return finding.code, ""
    what, remedy = kind.cases.get(str(finding.params.get("case")), (kind.what, None))
    params = defaultdict(lambda: "…", finding.params)
    return _(what).format_map(params), _(remedy or kind.remedy).format_map(params)


_RETRY = N_("The call was not run. Tell the model what was wrong and let it try again, as Toolwire's loop does.")
KINDS = {
    "forced-choice-while-thinking": Kind(
        "request",
        N_("The request forces a tool call while the model is thinking, and this provider refuses the two together."),
        N_("Turn thinking off, or stop forcing the call. with_structured_output forces one without being asked."),
    ),
    "tool-choice-unsupported": Kind(
        "request",
        N_("This server does not accept that form of tool_choice."),
        N_("Use required with only the tool that you want, or leave the choice to the model."),
    ),
    "response-format-unsupported": Kind(
        "request",
        N_("This provider does not accept that response_format here."),
        N_("Use another schema method."),
        {
            "word": (
                N_("JSON mode needs the word JSON somewhere in the prompt."),
                N_("Ask for JSON in the prompt and give the schema there, as the json_mode method does."),
            )
        },
    ),
    "tools-unsupported": Kind(
        "request",
        N_("The request has tools, but {model} cannot call tools on this server."),
        N_("Choose a model that supports tools."),
        {
            "flags": (
                N_("The server was started without support for tools."),
                N_("Restart it with the flags that its message names."),
            ),
            "responses": (
                N_("On Chat Completions, {model} cannot think and call tools together."),
                N_("Use the Responses API, or turn thinking off."),
            ),
        },
    ),
    "thinking-unsupported": Kind(
        "request",
        N_("{model} does not accept this thinking setting."),
        N_("Leave thinking at the provider's default, or choose another model."),
        {"streaming": (N_("{model} accepts this request only as a stream."), N_("Turn streaming on."))},
    ),
    "tool-definition-rejected": Kind(
        "request",
        N_("The provider rejected a tool definition or schema."),
        N_(
            "Names must be unique and have at most 64 letters, digits, _ or -. "
            "Strict mode allows only a subset of JSON Schema."
        ),
    ),
    "history-broken": Kind(
        "request",
        N_("The calls and the tool results in the conversation do not fit together."),
        N_("Send the assistant message that made the calls, then one text result for each call id."),
    ),
    "reasoning-not-returned": Kind(
        "langchain",
        N_("LangChain left the model's reasoning out of the next request, and the provider requires it."),
        N_("Turn on Send reasoning back."),
        {
            "accepted": (
                N_("LangChain left the model's reasoning out of the next request. This provider may refuse that."),
                None,
            )
        },
    ),
    "auth-failed": Kind(
        "request",
        N_("The provider did not accept the key."),
        N_("Check {variable}, or enter another key on the Providers page."),
        {
            "no-key": (
                N_("The provider wants a key, and none was sent."),
                N_("Set {variable}, or enter a key on the Providers page."),
            )
        },
    ),
    "model-not-found": Kind(
        "request",
        N_("The provider has no model named {model}."),
        N_("Choose one from the list. Tutorials often use names that have been retired."),
        {
            "ollama": (
                N_("Ollama has no model named {model} on this server."),
                N_("Pull it on the Providers page, or run: ollama pull {model}"),
            )
        },
    ),
    "context-exceeded": Kind(
        "request",
        N_("The request is longer than the model can read."),
        N_("Shorten the prompt, the history or the tool list, or lower the token cap."),
    ),
    "request-rejected": Kind(
        "request",
        N_("The provider refused the request (HTTP {status}), for a reason that Toolwire has no rule for."),
        N_("Go by the provider's own words."),
        {
            "address": (
                N_("There is no chat API at this address (HTTP {status})."),
                N_("Check the address. OpenAI-compatible ones usually end in /v1; Ollama's own has no path."),
            ),
            "redirect": (
                N_(
                    "The server redirects to another address (HTTP {status}). It was not followed, to keep the key safe."
                ),
                N_("If you trust the address in the response's location header, enter that one."),
            ),
            "never-sent": (
                N_("LangChain could not build a request from these settings, so nothing was sent."),
                N_("Change the setting that the error names."),
            ),
        },
    ),
    "rate-limited": Kind(
        "provider",
        N_("The provider is limiting your requests, or the account is out of credit."),
        N_("Wait and try again, or top up the account."),
        {
            "budget": (
                N_("The requests that your teacher lent are used up, so this one was not sent."),
                N_("Ask for more, use a key of your own, or go on with the simulator."),
            )
        },
    ),
    "provider-error": Kind(
        "provider",
        N_("The provider failed on its side (HTTP {status})."),
        N_("Try again. If it keeps happening, look at the provider's status page or the server's log."),
        {
            "inside": (N_("The provider said HTTP 200, but sent an error or something that is no chat reply."), None),
            "html": (
                N_("A web page came back in place of a reply (HTTP {status}), probably from a gateway."),
                N_("Try again, and check that the address is that of the API."),
            ),
            "empty": (N_("The reply is empty: no text and no call."), None),
            "swallowed": (
                N_("The model wrote something, but the server passed on no text and no call."),
                N_("Its tool parser probably threw out a call that it could not match. Try another model or template."),
            ),
            "unfinished": (N_("The reply stopped before it was finished. None of its calls was run."), None),
            "too_large": (N_("The response passed the size limit, so Toolwire stopped reading it."), None),
        },
    ),
    "unreachable": Kind(
        "network",
        N_("Could not connect to {address}."),
        N_("Check that the server is running, and check the address and any proxy."),
        {
            "local": (
                N_("Could not connect to Ollama at {address}."),
                N_("Start it with: ollama serve. If it runs elsewhere, set its address."),
            ),
            "cut": (N_("The connection to {address} broke before the reply was complete."), N_("Try again.")),
        },
    ),
    "timeout": Kind(
        "network",
        N_("{address} stayed silent for too long."),
        N_("Try again, or allow more time under More settings. A local model may still be loading."),
        {"by-provider": (N_("The request timed out on the way (HTTP 408)."), N_("Try again."))},
    ),
    "arguments-not-json": Kind(
        "model",
        N_("The model's arguments for {name} are not a JSON object."),
        _RETRY,
        {
            "by-provider": (
                N_("The model wrote a malformed call, and the provider sent an error in its place."),
                N_("Try again, with a lower temperature or a stronger model."),
            )
        },
    ),
    "arguments-truncated": Kind(
        "request",
        N_("The arguments for {name} stop half way: the reply ran into the token cap."),
        N_("The call was not run. Raise the token cap."),
        {"by-provider": (N_("A call stops half way: the reply ran into the token cap."), None)},
    ),
    "arguments-off-schema": Kind(
        "model",
        N_("The arguments for {name} do not fit its schema: {detail}."),
        N_("The call was not run. Tell the model and let it try again, or use strict mode where there is one."),
    ),
    "unknown-tool": Kind(
        "model",
        N_("The model called {name}, which it was not offered."),
        N_("The call was not run. Answer with the names that exist, as Toolwire's loop does."),
    ),
    "call-leaked-as-text": Kind(
        "provider",
        N_("The model wrote a call, but the server passed it on as plain text."),
        N_("The server's tool parser or chat template does not match this model. Update them, or change the model."),
    ),
    "call-id-missing": Kind(
        "provider",
        N_("A call came with no id, or with the id of another."),
        N_("Make one up, as Toolwire's loop does, so that each result can be paired with its call."),
    ),
    "stream-malformed": Kind(
        "provider",
        N_("The stream's call pieces have no index."),
        N_("Toolwire put the calls together correctly. In your own code, turn streaming off for this server."),
        {
            "framing": (
                N_("The server streamed a reply that was asked for whole, or the other way round."),
                N_("Set Stream to match what this server does."),
            ),
            "index-reused": (N_("The stream gives different calls the same index."), None),
            "name-repeated": (N_("The stream repeats the tool's name in each piece of the call."), None),
        },
    ),
    "tool-choice-ignored": Kind(
        "provider",
        N_("The provider accepted tool_choice, but the reply does not obey it."),
        N_("Do not rely on tool_choice here: check the reply in your code."),
    ),
    "schema-not-followed": Kind(
        "model",
        N_("The reply is JSON, but does not fit the schema: {detail}."),
        N_("Force the schema's tool, or use another schema method."),
        {
            "no-call": (
                N_("The model answered in words and did not fill in the schema, so parsed is None, with no error."),
                None,
            ),
            "prose": (N_("The model answered in words where JSON was asked for."), None),
            "fenced": (N_("The model wrapped its JSON in a Markdown code fence."), None),
            "validator": (
                N_("The reply failed the checks of the Pydantic class."),
                N_("State the rule in the field's description, so that the model can see it."),
            ),
        },
    ),
    "reply-truncated": Kind(
        "request",
        N_("The reply ran into the token cap and is cut off."),
        N_("Raise the token cap."),
        {
            "reasoning": (
                N_("The model spent the whole token cap on thinking and never answered."),
                N_("Raise the token cap, or turn thinking off."),
            )
        },
    ),
    "refusal": Kind(
        "model",
        N_("The model, or a content filter, declined to answer."),
        N_("Rephrase the prompt."),
    ),
    "call-loop": Kind(
        "model",
        N_("The model made the same call {times} times."),
        N_("Keep a round limit in your loop, and make the tool's result say plainly that the work is done."),
        {
            "forced": (
                N_("tool_choice forces a call in every round, so the model repeats itself and can never answer."),
                N_("Force a call in the first request only."),
            ),
            "by-provider": (N_("The provider stopped the model from repeating the same call."), None),
        },
    ),
    "tool-failed": Kind(
        "tool",
        N_("The tool {name} failed."),
        N_("Send the error to the model as the result, as Toolwire's loop does, and check the tool's code."),
        {
            "timed_out": (
                N_("The tool {name} gave no result in time."),
                N_("Check the tool's code, or allow it more time under More settings."),
            )
        },
    ),
    "call-altered": Kind(
        "langchain",
        N_("LangChain's tool_calls differ from the calls on the wire."),
        N_("Toolwire went by the wire. In your own code, check the raw arguments, or turn streaming off."),
        {
            "repaired": (
                N_("LangChain turned broken arguments into a valid-looking call. Your code would run it."),
                None,
            )
        },
    ),
    "parser-crashed": Kind(
        "langchain",
        N_("A reply arrived, but LangChain raised an exception while reading it."),
        N_("Catch exceptions around invoke, even with include_raw=True."),
    ),
    "setting-not-sent": Kind(
        "langchain",
        N_("You set {name}, but LangChain did not send it."),
        N_("It has no effect with this provider and these settings. Do not rely on it."),
        {
            "unforced": (
                N_("LangChain did not send tool_choice, so nothing makes the model fill in the schema."),
                N_("The json_schema method lets the server enforce it."),
            ),
            "method": (
                N_("You chose json_schema, but LangChain sent the schema as a forced tool call."),
                N_("Choose function_calling or json_mode, so that the code says what is sent."),
            ),
            "renamed": (
                N_("LangChain sent max_tokens as max_completion_tokens, which some servers ignore."),
                N_("Put max_tokens in the extra body."),
            ),
        },
    ),
    "schema-stripped": Kind(
        "langchain",
        N_("Parts of the schema of {name} were removed before sending, so the model never saw them: {detail}."),
        N_("Keep arguments flat and repeat the rules in the description, or use the server's /v1 address."),
    ),
    "content-dropped": Kind(
        "langchain",
        N_("The reply has reasoning, but LangChain's message does not."),
        N_("Read it from the raw response. ChatOllama keeps it when thinking is set to on."),
        {
            "refusal": (
                N_("The model refused, but LangChain's message is simply empty."),
                N_("Turn streaming off to get the refusal."),
            ),
            "signature": (
                N_("The reply has a reasoning signature, which LangChain does not keep."),
                N_("Some models need it back in the next request. Use the provider's own LangChain package."),
            ),
        },
    ),
    "usage-miscounted": Kind(
        "langchain",
        N_("The provider counted {wire} tokens, but LangChain added up repeated figures to {counted}."),
        N_("Go by the wire's figure, which is the one shown here."),
    ),
}
