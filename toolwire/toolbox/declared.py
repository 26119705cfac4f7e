"""The tools that Python source declares, found without running it."""

import ast
import re
from dataclasses import dataclass, field

from toolwire.toolbox.slicing import defined_names, used_names

_MAKES_A_TOOL = re.compile(r"(\w+\.)*(tool|\w*Tool(\.from_function)?|create_\w+_tool)\(|.*\.as_tool\(")
_TAKES_TOOLS = re.compile(r"(bind_tools|create_\w*agent|ToolNode)$")


@dataclass
class Declared:
    tools: list[str] = field(default_factory=list)
    schemas: list[str] = field(default_factory=list)
    factories: list[str] = field(default_factory=list)
    documented: list[str] = field(default_factory=list)  # plain functions
    offered: list[str] = field(default_factory=list)  # those among them that the code hands to a model
    unmade: list[str] = field(default_factory=list)  # tool classes whose instance has no name


def declared_in(body: list[ast.stmt]) -> Declared:
    found, tool_classes, made = Declared(), ["BaseTool"], set[str]()
    for statement in body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            if any(re.match(r"(\w+\.)*tool\b", ast.unparse(item)) for item in statement.decorator_list):
                found.tools.append(statement.name)
            elif statement.returns and "Tool" in ast.unparse(statement.returns):
                found.factories.append(statement.name)
            elif ast.get_docstring(statement) and statement.name != "main" and not statement.name.startswith("_"):
                found.documented.append(statement.name)
        elif isinstance(statement, ast.ClassDef):
            bases = {ast.unparse(base).rpartition(".")[2] for base in statement.bases}
            if bases & {*tool_classes}:
                tool_classes.append(statement.name)
                made |= bases
            elif bases & {"BaseModel", "TypedDict", *found.schemas}:
                found.schemas.append(statement.name)
        elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            value = ast.unparse(statement.value)
            if _MAKES_A_TOOL.match(value) or value.partition("(")[0] in (*tool_classes, *found.factories):
                found.tools += defined_names(statement)
                made |= used_names(statement)
    offered = _offered_names(body)
    found.offered = [name for name in found.documented if name in offered and name not in made]
    found.unmade = [name for name in tool_classes[1:] if name not in made]
    return found


def _offered_names(body: list[ast.stmt]) -> set[str]:
    nodes = list(ast.walk(ast.Module(body, [])))
    calls = [node for node in nodes if isinstance(node, ast.Call) and _TAKES_TOOLS.search(ast.unparse(node.func))]
    names = {"tools"}.union(*map(_names, calls))
    lists = [node for node in nodes if isinstance(node, ast.Assign) and isinstance(node.value, ast.List | ast.Tuple)]
    return names.union(*(_names(node.value) for node in lists if defined_names(node) & names))


def _names(node: ast.AST) -> set[str]:
    return {item.id for item in ast.walk(node) if isinstance(item, ast.Name)}
