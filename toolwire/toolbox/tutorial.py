"""Python as tutorials print it: keep the tools and their set-up, and skip the model calls around them."""

import ast
import builtins
import re
import textwrap
from dataclasses import dataclass

from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.toolbox.declared import declared_in
from toolwire.toolbox.model_calls import without_model_calls
from toolwire.toolbox.slicing import defined_names, has_effects, needed_statements, source_of, used_names
from toolwire.wire.masking import MASK

_NOT_PYTHON = re.compile(r"\s*(```|[%!]\w|pip install)")
_REMOVED_PYDANTIC = re.compile(r"^from langchain(_core)?\.pydantic_v1 ", re.MULTILINE)
# Tutorials import these once, far above the snippet.
_USUAL_IMPORTS = {
    "dotenv": ("load_dotenv",),
    "langchain_core.tools": ("tool", "BaseTool", "StructuredTool", "Tool", "ToolException"),
    "pydantic": ("BaseModel", "Field"),
    "typing": ("Annotated", "Any", "Dict", "List", "Literal", "Optional", "Type", "Union"),
    "typing_extensions": ("TypedDict",),
}


@dataclass(frozen=True)
class Tutorial:
    source: str  # line for line as written, so that errors name the right line
    skipped: list[int]


def read_tutorial(pasted: str) -> Tutorial:
    """Only what the tools need, below one added line of imports."""
    text, everything = _parse(textwrap.dedent(pasted.removeprefix("\ufeff").replace("\r\n", "\n").replace("\xa0", " ")))
    found = declared_in(everything)
    plain = found.offered if found.tools or found.unmade else found.documented
    tools = [*found.tools, *found.unmade, *plain]
    if not tools and not found.schemas:
        raise UsageError(
            _("No tool was found. Paste a @tool function, a Pydantic class, or a function with a docstring.")
        )
    body = _without_demonstrations(without_model_calls(everything, tools), everything, tools)
    body = [statement for statement in body if not _sets_unread_key(statement, text)]
    kept = needed_statements(ast.Module(body, []), [*tools, *found.schemas], with_calls=True)
    source = _only(kept, text)
    if keyed := next((number for number, line in enumerate(source, 1) if MASK in line.partition(" #")[0]), None):
        message = _(
            "Line {line} holds a key, and keys are never stored. "
            'Set it in the environment and read it with os.environ["NAME"].'
        )
        raise UsageError(message.format(line=keyed))
    used = set[str]().union(*map(used_names, kept))
    # A function that other code calls has to stay a function.
    source += [f"{name}{'_tool' * (name in used)} = tool({name})" for name in plain]
    source += [f"{name}_instance = {name}()" for name in found.unmade]

    missing = used.union(["tool"] if plain else []).difference(*map(defined_names, kept))
    imports = [
        f"from {m} import {', '.join(n)}" for m, names in _USUAL_IMPORTS.items() if (n := sorted(missing & set(names)))
    ]
    futures = [line for line in source if line.startswith("from __future__")]
    lines = ["; ".join([*futures, *imports]), *("" if line in futures else line for line in source)]
    return Tutorial("\n".join(lines), [statement.lineno for statement in everything if statement not in kept])


def read_script(written: str) -> Tutorial:
    """A whole file, less its top-level model calls."""
    text, everything = _parse(written)
    found = declared_in(everything)
    kept = without_model_calls(everything, [*found.tools, *found.factories, *found.unmade, *found.offered])
    source = _only(kept, text)
    source += ["from langchain_core.tools import tool"] if found.offered else []
    source += [f"{name}_tool = tool({name})" for name in found.offered]
    return Tutorial("\n".join(source), [statement.lineno for statement in everything if statement not in kept])


def _parse(text: str) -> tuple[str, list[ast.stmt]]:
    """Fences and prompts are removed only where the parser trips on them, which is never inside a string."""
    lines = _REMOVED_PYDANTIC.sub("from pydantic ", text).split("\n")
    while True:
        try:
            body = ast.parse("\n".join(lines)).body
            for statement in body:  # some mistakes, such as a repeated argument, show only now
                compile(ast.Module([statement], []), "<tool>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            return "\n".join(lines), body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            number = min(getattr(error, "lineno", None) or 1, len(lines))
            if _NOT_PYTHON.match(lines[number - 1]):
                lines[number - 1] = ""
            elif any(line.startswith(">>> ") for line in lines):
                lines = [line[4:] if line.startswith((">>>", "...")) else "" for line in lines]
            else:
                cause = getattr(error, "msg", error)
                raise UsageError(_("Line {line}: {cause}").format(line=number, cause=cause)) from None


def _only(statements: list[ast.stmt], text: str) -> list[str]:
    lines = [""] * (text.count("\n") + 1)
    for statement in statements:
        first = min([statement.lineno, *(item.lineno for item in getattr(statement, "decorator_list", []))])
        for index, line in enumerate(source_of(statement, text).split("\n"), first - 1):
            lines[index] += f"; {line}" if lines[index] else line
    return lines


def _without_demonstrations(body: list[ast.stmt], everything: list[ast.stmt], tools: list[str]) -> list[ast.stmt]:
    """Calls that try a tool out, or that use a name from elsewhere in the tutorial, are no set-up."""
    known = set(dir(builtins)).union(*_USUAL_IMPORTS.values(), *map(defined_names, body))
    unusable = set(tools).union(*(used_names(statement) - known for statement in everything))
    kept = []
    for statement in body:
        if used_names(statement) & unusable:
            if has_effects(statement) or isinstance(statement, ast.For):
                continue
            unusable |= defined_names(statement)
        kept.append(statement)
    return kept


def _sets_unread_key(statement: ast.stmt, text: str) -> bool:
    """Such as the model's key. Without the statement, the variable keeps the value that it has here."""
    setting = re.fullmatch(rf"os\.environ\['(\w+)'\] = '{re.escape(MASK)}'", ast.unparse(statement))
    return setting is not None and text.count(setting[1]) == 1
