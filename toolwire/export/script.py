"""A run as a stand-alone LangChain script that sends the same requests."""

import inspect
import re
from typing import Any

from toolwire.diagnosis.calls import BAD_CALLS, read_arguments
from toolwire.export.addresses import NO_KEY, gets_the_key, real_base_url
from toolwire.export.python_source import Code, Module, call, literal
from toolwire.providers import reasoning
from toolwire.providers.access import Access
from toolwire.providers.models import WITH_REASONING
from toolwire.providers.recipe import make_recipe, opening_messages
from toolwire.record import Message, Run
from toolwire.toolbox.catalog import Toolbox
from toolwire.toolbox.entries import Entry
from toolwire.toolbox.execution import only_async

_DEFAULT_ADDRESSES = ("https://api.deepseek.com/v1", "https://api.openai.com/v1", "http://127.0.0.1:11434")
_REPAIRED = {*BAD_CALLS, "call-id-missing", "call-altered", "parser-crashed"}


def python_script(run: Run, toolbox: Toolbox, access: Access) -> str:
    return _Script(run, toolbox, access).source()


class _Script:
    def __init__(self, run: Run, toolbox: Toolbox, access: Access) -> None:
        self.run, self.setup, self.recipe = run, run.setup, make_recipe(run.setup)
        self.trusted = gets_the_key(real_base_url(run), run, access)
        self.module = Module()
        # A tool that has since been deleted is still known by its definition.
        self.entries = [
            toolbox.entries[name] if isinstance(name, str) and name in toolbox.entries else Entry(definition)
            for name, definition in zip(self.setup.offered, run.definitions, strict=True)
        ]
        self.symbols: dict[str, Code] = {}
        for source in dict.fromkeys(entry.source for entry in self.entries if entry.symbol):
            own = [entry for entry in self.entries if entry.symbol and entry.source == source]
            borrowed = self.module.borrow(source, [entry.symbol for entry in own])
            self.symbols |= {entry.name: borrowed[entry.symbol] for entry in own}
        self.model, self.messages, self.reply = map(self.module.fresh, ("model", "messages", "reply"))

    def source(self) -> str:
        steps = [f"{self.model} = {self._model()}", f"{self.messages} = {literal(self._messages())}"]
        if self.setup.output_schema:
            steps += self._structured()
        elif self.entries:
            steps += self._with_tools()
        else:
            steps += [f"{self._ask(self.model)}\nprint({self.reply}.text)"]
        return "\n".join([*self._preamble(), self.module.source(), "", "", "\n\n".join(steps), ""])

    def _preamble(self) -> list[str]:
        run, preset = self.run, self.recipe.preset
        lines = [f"# pip install langchain langchain-{preset.integration}"]
        if run.simulated:
            lines.append(f"# The run was simulated. This script calls the real {preset.title}.")
        if not self.trusted:
            lines.append(NO_KEY)
        if run.edited or any(finding.code in _REPAIRED for finding in run.findings):
            lines.append("# The run was edited or repaired on the way, so only its first request is the same.")
        return lines

    def _model(self) -> Code:
        recipe, preset, module = self.recipe, self.recipe.preset, self.module
        arguments: dict[str, Any] = {}
        if (address := real_base_url(self.run)) != preset.base_url or address not in _DEFAULT_ADDRESSES:
            arguments["base_url"] = address
        if not self.trusted:  # something must stand in, or the clients would take a key from the environment
            header = {"client_kwargs": {"headers": {"authorization": "Bearer unused"}}}
            arguments |= header if preset.integration == "ollama" else {"api_key": "unused"}
        elif preset.integration != "ollama":
            variable, environment = literal(preset.key_variable), f"{module.need('os')}.environ"
            key = f"{environment}[{variable}]" if preset.hosted else f'{environment}.get({variable}) or "unused"'
            arguments["api_key"] = Code(key)
        if preset.integration == "openai" and re.search(r"gpt|codex|-pro", recipe.model):
            arguments["use_responses_api"] = False
        if preset.name == "openai" and self.setup.stream:
            arguments["stream_usage"] = False  # on by default at OpenAI's own address
        arguments |= recipe.options
        if not recipe.sends_reasoning or not (self.setup.history or self.setup.tools):
            factory = module.need("langchain.chat_models", "init_chat_model")
            return call(factory, recipe.model, spread=True, model_provider=preset.integration, **arguments)
        name = WITH_REASONING[preset.integration].__name__
        return call(
            module.borrow(inspect.getsource(reasoning), [name])[name], spread=True, model=recipe.model, **arguments
        )

    def _messages(self) -> list[Code]:
        setup = self.setup
        system = [Message(role="system", content=setup.system)] if setup.system else []
        return [self._message(message) for message in (*system, *opening_messages(setup, self.run.definitions))]

    def _message(self, message: Message) -> Code:
        name = {"system": "SystemMessage", "user": "HumanMessage", "assistant": "AIMessage", "tool": "ToolMessage"}
        fields: dict[str, Any] = {"tool_call_id": message.call_id or ""} if message.role == "tool" else {}
        for made in message.calls:
            arguments = read_arguments(made.arguments).arguments
            entry = {"name": made.name, "args": made.arguments if arguments is None else arguments, "id": made.id}
            fields.setdefault("invalid_tool_calls" if arguments is None else "tool_calls", []).append(entry)
        if message.reasoning is not None:
            fields["additional_kwargs"] = {"reasoning_content": message.reasoning}
        return call(self.module.need("langchain_core.messages", name[message.role]), message.content, **fields)

    def _ask(self, model: str) -> str:
        if not self.setup.stream:
            return f"{self.reply} = {model}.invoke({self.messages})"
        return (
            f"{self.reply} = None\n"
            f"for chunk in {model}.stream({self.messages}):\n"
            f"    {self.reply} = chunk if {self.reply} is None else {self.reply} + chunk"
        )

    def _structured(self) -> list[str]:
        entry, structured = self.entries[0], self.module.fresh("structured")
        schema = self.symbols.get(entry.name) if entry.schema else entry.as_output_schema()
        bound = call(f"{self.model}.with_structured_output", schema, spread=True, **self.recipe.binding)
        return [
            f"{structured} = {bound}",
            f"{self.reply} = {structured}.invoke({self.messages})\n"
            f'print({self.reply}["parsing_error"] or {self.reply}["parsed"] or {self.reply}["raw"].text)',
        ]

    def _tool(self, entry: Entry) -> Any:
        symbol = self.symbols.get(entry.name)
        if symbol is None or entry.stands_in:
            return entry.definition
        return Code(f"{symbol}({self.model})") if entry.make else symbol

    def _run_call(self, by_name: str, made: str) -> list[str]:
        tool = f'{by_name}[{made}["name"]]'
        running = f"{tool}.invoke({made})"
        if any(only_async(e.tool) or (e.run and not e.stands_in and "async def" in e.source) for e in self.entries):
            running = f"{self.module.need('asyncio')}.run({tool}.ainvoke({made}))"
        if not any(result.content.startswith("[") for round in self.run.rounds for result in round.results):
            return [f"{self.messages}.append({running})"]
        result = self.module.fresh("result")
        return [
            f"{result} = {running}",
            f"if isinstance({result}.content, list):  # which providers refuse",
            f"    {result}.content = {self.module.need('json')}.dumps({result}.content, ensure_ascii=False)",
            f"{self.messages}.append({result})",
        ]

    def _with_tools(self) -> list[str]:
        recipe, fresh, reply = self.recipe, self.module.fresh, self.reply
        tools, bound = fresh("tools"), fresh("model_with_tools")
        binding = call(f"{self.model}.bind_tools", tools, spread=bool(recipe.binding), **recipe.binding)
        steps = [f"{tools} = {literal([self._tool(entry) for entry in self.entries])}\n{bound} = {binding}"]
        if self.setup.parse_calls:
            parser = self.module.need("langchain_core.output_parsers", "PydanticToolsParser")
            return [*steps, f"{self._ask(bound)}\nprint({parser}(tools={tools}).invoke({reply}))"]
        if not any(entry.symbol and entry.runnable for entry in self.entries):
            comment = "# These tools have no code here. Answer each call with a ToolMessage and ask again."
            return [*steps, f"{self._ask(bound)}\n{comment}\nprint({reply}.tool_calls or {reply}.text)"]
        by_name, made = fresh("tools_by_name"), fresh("call")
        runners = [
            self.symbols[e.name] if e.stands_in else self._tool(e) for e in self.entries if e.symbol and e.runnable
        ]
        listed = tools if runners == [self._tool(entry) for entry in self.entries] else literal(runners)
        steps[0] += f"\n{by_name} = {{t.name: t for t in {listed}}}"
        body = [
            self._ask(bound),
            f"{self.messages}.append({reply})",
            f"if {reply}.invalid_tool_calls:",
            f'    raise SystemExit(f"Malformed call: {{{reply}.invalid_tool_calls}}")',
            f"if not {reply}.tool_calls:",
            f"    print({reply}.text)",
            "    break",
            *['# Careful: a stream "repairs" cut-off arguments, so check them before doing anything lasting.']
            * self.setup.stream,
            f"for {made} in {reply}.tool_calls:",
            "    try:",
            *(f"        {line}" for line in self._run_call(by_name, made)),
            "    except Exception as error:",
            f"        {self.messages}.append({self.module.need('langchain_core.messages', 'ToolMessage')}"
            f'(f"Error: {{error!r}}", tool_call_id={made}["id"]))',
        ]
        if recipe.later_binding != recipe.binding:
            later = call(f"{self.model}.bind_tools", tools, **recipe.later_binding)
            body.append(f"{bound} = {later}  # tool_choice in the first request only")
        loop = "\n".join(body).replace("\n", "\n    ")
        return [*steps, f"for _ in range({self.setup.max_rounds}):\n    {loop}"]
