"""Tell a tutorial's model calls from the rest of its code."""

import ast
import re
from collections.abc import Iterable, Iterator

from toolwire.toolbox.slicing import DEFINITIONS, defined_names, is_main_guard, needed_statements, used_names

_SENDS = r"a?(invoke|stream\w*|batch|predict|generate)"
_MODEL = re.compile(
    r"(^|\.)(Chat(?!Prompt|Message)[A-Z]\w*|\w*OpenAI|Ollama(LLM)?|init_chat_model|create_\w*agent|getpass|input)$"
    rf"|\.(bind_tools|with_structured_output)$|(llm|model|agent)\w*\.{_SENDS}$"
)
_ASKS = re.compile(rf"\.({_SENDS}|a?run|create)$|\b(getpass|input)$")


def without_model_calls(body: list[ast.stmt], tools: Iterable[str]) -> list[ast.stmt]:
    """A model that one of the tools uses is still built, since building sends nothing."""
    functions = [statement for statement in body if isinstance(statement, DEFINITIONS)]
    models, askers, replies = set[str](), set[str](), set[str]()
    involved, asking = set[ast.stmt](), set[ast.stmt]()
    sizes = None
    while sizes != (sizes := (len(involved), len(asking))):  # a function may use a name from further down
        for statement in body:
            if isinstance(statement, ast.Import | ast.ImportFrom) or is_main_guard(statement):
                continue
            called, used = list(_callees(statement)), used_names(statement)
            if used & models or any(map(_MODEL.search, called)):
                involved.add(statement)
                models |= _bound(statement)
                if used & replies or any(_ASKS.search(name) or name in askers for name in called):
                    asking.add(statement)
                    (askers if statement in functions else replies).update(_bound(statement))
    harmless = [statement for statement in body if statement in functions or statement not in asking]
    needed = needed_statements(ast.Module(harmless, []), tools, with_calls=False)
    return [s for s in harmless if s not in involved or s in functions or s in needed]


def _bound(statement: ast.stmt) -> set[str]:
    """`os.environ["KEY"] = getpass()` does not make a model of `os`, nor `for tool in …` one of the decorator."""
    return defined_names(statement) - {"os", "tool"}


def _callees(node: ast.AST) -> Iterator[str]:
    """What gets called when this runs, which leaves out the functions that it only defines."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Call):
            yield ast.unparse(child.func)
        if isinstance(node, ast.ClassDef) or not isinstance(child, DEFINITIONS | ast.Lambda):
            yield from _callees(child)
