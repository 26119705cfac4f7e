"""Cut a Python file down to the statements that some of its names need."""

import ast
import re
import symtable
from collections.abc import Iterable

DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def defined_names(statement: ast.stmt) -> set[str]:
    """The top-level names that a statement binds or, like `TABLE["x"] = 1` and `TABLE.update(…)`, changes."""
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Expr):
        call = statement.value
        changes = isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr in _MUTATORS
        return _root(call) if changes else set()
    names: set[str] = set()
    for node in ast.iter_child_nodes(statement):
        if isinstance(node, ast.stmt):
            names |= defined_names(node)
        elif isinstance(node, ast.ExceptHandler):
            names = names.union(*map(defined_names, node.body))
        else:
            stored = (item for item in ast.walk(node) if isinstance(getattr(item, "ctx", None), ast.Store))
            names = names.union(*map(_root, stored))
    return names


_MUTATORS = {"append", "extend", "update", "add", "insert", "setdefault", "sort", "seed", "model_rebuild"}


def _root(node: ast.AST) -> set[str]:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def used_names(statement: ast.stmt) -> set[str]:
    """The top-level names that it reads, forward references in quotes included."""
    # Notebooks await at the top level, which symtable refuses.
    code = re.sub(r"\b(await|async) ", "", ast.unparse(statement)).replace("import *", "import _")
    table = symtable.symtable(code, "<tool>", "exec")
    names, tables = set(), [table]
    while tables:
        scope = tables.pop()
        names |= {s.get_name() for s in scope.get_symbols() if s.is_referenced() and (s.is_global() or scope is table)}
        tables += scope.get_children()
    annotations = (node.annotation for node in ast.walk(statement) if isinstance(node, ast.AnnAssign | ast.arg))
    quoted = (n.value for a in annotations if a for n in ast.walk(a) if isinstance(n, ast.Constant))
    return names | {word for text in quoted if isinstance(text, str) for word in re.findall(r"\w+", text)}


def needed_statements(module: ast.Module, wanted: Iterable[str], with_calls: bool) -> list[ast.stmt]:
    """In their original order. `with_calls` keeps statements such as `init()`, whose effects cannot be traced."""
    binders: dict[str, list[ast.stmt]] = {}
    for statement in module.body:
        if not is_main_guard(statement):
            for name in defined_names(statement) | ({"*"} if with_calls and has_effects(statement) else set()):
                binders.setdefault(name, []).append(statement)
    future = {s for s in module.body if isinstance(s, ast.ImportFrom) and s.module == "__future__"}
    kept, waiting = set[ast.stmt](future), [*wanted, "*"]
    while waiting:
        for statement in binders.pop(waiting.pop(), []):
            if statement not in kept:
                kept.add(statement)
                waiting += used_names(statement)
    return [statement for statement in module.body if statement in kept]


def has_effects(statement: ast.stmt) -> bool:
    """Whether it makes a call, other than to print, for the sake of what the call does."""
    if isinstance(statement, ast.Expr) or (isinstance(statement, ast.Assign) and defined_names(statement) == {"_"}):
        return isinstance(statement.value, ast.Call) and not _root(statement.value) & {"print", "pprint", "display"}
    inner = (node for node in ast.iter_child_nodes(statement) if isinstance(node, ast.stmt))
    return not isinstance(statement, DEFINITIONS) and any(map(has_effects, inner))


def is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)


def source_of(statement: ast.stmt, source: str) -> str:
    """As it was written, decorators included."""
    first = min([statement.lineno, *(decorator.lineno for decorator in getattr(statement, "decorator_list", []))])
    if statement.col_offset:  # after a semicolon
        return ast.unparse(statement)
    written = ast.get_source_segment(source, statement) or ""
    return "\n".join([*source.split("\n")[first - 1 : statement.lineno - 1], written])
