"""Python as tutorials print it: keep the tools, and skip the model calls around them."""

import ast
import re
import textwrap
from dataclasses import dataclass

from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.toolbox.slicing import defined_names, needed_statements, used_names

_USES_A_MODEL = re.compile(
    r"\b(Chat(?!Prompt|Message)[A-Z]\w*|\w*OpenAI|init_chat_model|create_\w*agent|getpass|input)\("
    r"|\.(a?invoke|a?stream|bind_tools|with_structured_output)\("
)
_NOT_PYTHON = re.compile(r"```|[%!]\w|pip install")
# Tutorials import these once, far above the snippet.
_USUAL_IMPORTS = {
    "langchain_core.tools": ("tool", "StructuredTool", "ToolException"),
    "pydantic": ("BaseModel", "Field"),
    "typing": ("Annotated", "Any", "Dict", "List", "Literal", "Optional", "Union"),
}


@dataclass(frozen=True)
class Tutorial:
    source: str  # line for line as pasted, so that errors name the right line
    skipped: list[int]


def read_tutorial(pasted: str) -> Tutorial:
    lines = textwrap.dedent(pasted.removeprefix("\ufeff").replace("\r\n", "\n").replace("\xa0", " ")).split("\n")
    if any(line.startswith(">>> ") for line in lines):
        lines = [line[4:] if line.startswith((">>>", "...")) else "" for line in lines]
    lines = ["" if _NOT_PYTHON.match(line) else line for line in lines]
    try:
        module = ast.parse("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, cause = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise UsageError(_("Line {line}: {cause}").format(line=line, cause=cause)) from None

    body = _without_model_calls(module.body)
    wanted, plain = _tools(body)
    if not wanted:
        raise UsageError(
            _("No tool was found. Paste a @tool function, a Pydantic class, or a function with a docstring.")
        )
    kept = needed_statements(ast.Module(body, []), wanted, with_calls=False)
    shown = {number for statement in kept for number in _lines(statement)}
    skipped = [statement.lineno for statement in module.body if statement not in kept]
    source = [line if number in shown else "" for number, line in enumerate(lines, 1)]
    source += [f"{name} = tool({name})" for name in plain]

    bound = set().union(*map(defined_names, kept))
    missing = set().union(*map(used_names, kept), ["tool"] if plain else []) - bound
    imports = [
        f"from {m} import {', '.join(n)}" for m, names in _USUAL_IMPORTS.items() if (n := sorted(missing & set(names)))
    ]
    futures = [line for line in source if line.startswith("from __future__")]
    head = "; ".join([*(line.partition("#")[0].strip() for line in futures), *imports])
    return Tutorial("\n".join([head, *("" if line in futures else line for line in source)]), skipped)


def _lines(statement: ast.stmt) -> range:
    first = min([statement.lineno, *(item.lineno for item in getattr(statement, "decorator_list", []))])
    return range(first, (statement.end_lineno or first) + 1)


def _without_model_calls(body: list[ast.stmt]) -> list[ast.stmt]:
    kept, spoiled = [], set[str]()
    for statement in body:
        passive = isinstance(
            statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom
        )
        if not passive and (_USES_A_MODEL.search(ast.unparse(statement)) or used_names(statement) & spoiled):
            spoiled |= defined_names(statement)
        else:
            spoiled -= defined_names(statement)
            kept.append(statement)
    return kept


def _tools(body: list[ast.stmt]) -> tuple[list[str], list[str]]:
    """The names to load, and those among them that are plain functions, which bind_tools takes as they are."""
    tools, classes, documented = list[str](), list[str](), list[str]()
    for statement in body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            if any(re.match(r"(\w+\.)*tool\b", ast.unparse(item)) for item in statement.decorator_list):
                tools.append(statement.name)
            elif ast.get_docstring(statement) and statement.name != "main" and not statement.name.startswith("_"):
                documented.append(statement.name)
        elif isinstance(statement, ast.ClassDef):
            if any(ast.unparse(base).rpartition(".")[2] in ("BaseModel", *classes) for base in statement.bases):
                classes.append(statement.name)
        elif isinstance(statement, ast.Assign) and re.match(
            r"\w*Tool(\.from_function)?\(", ast.unparse(statement.value)
        ):
            tools += defined_names(statement)
    plain = [] if tools else documented
    return [*tools, *classes, *plain], plain
