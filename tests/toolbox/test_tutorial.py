import subprocess
import sys

import pytest

from tests.support.runs import ROOT
from toolwire.policy import UsageError
from toolwire.toolbox.catalog import load_script
from toolwire.toolbox.entries import entries_in, run_source
from toolwire.toolbox.pasted import inspect_source
from toolwire.toolbox.tutorial import read_tutorial

G = 'def g(a: int) -> int:\n    """G."""\n    return a\n'
CLASS = (
    'class Mine(BaseTool):\n    name: str = "g"\n    description: str = "G."\n    def _run(self, a: int): return a\n'
)
SCRIPT = f"""from langchain_core.tools import BaseTool, tool
from langchain_openai import ChatOpenAI
@tool
{G}def echo(model) -> BaseTool:
    return tool("echo", description="E.")(lambda words: model.invoke(words))
llm = ChatOpenAI(model="x"); open("kept", "w").write(str(g.invoke({{"a": 7}})))
def main():
    print(llm.bind_tools([g]).invoke("1"))
main()
reply = llm.bind_tools([g]).invoke("1")
print(reply)
"""


def load(text):
    source = read_tutorial(text).source
    return {entry.name: entry for entry in entries_in(run_source(source, "<test>"), source)}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('class g(TypedDict):\n    """G."""\n    a: Annotated[int, ..., "A"]', ["g"]),
        (CLASS + "mine = Mine()", ["g"]),
        (CLASS + "tools = [Mine()]", ["g"]),
        (G + 't = tool(g, description="x")', ["g"]),
        ("from langchain_core.pydantic_v1 import BaseModel\nclass g(BaseModel):\n    a: int", ["g"]),
        (G + '@tool\ndef h():\n    """H."""\nllm.bind_tools([g, h])\nawait llm.ainvoke("x")', ["g", "h"]),
    ],
)
def test_the_usual_forms_load(text, names):
    entries = load(text)
    assert sorted(entries) == names and entries["g"].definition["parameters"]["required"] == ["a"]


def test_set_up_runs_and_demonstrations_do_not():
    text = '''```python
import sqlite3
conn = sqlite3.connect(":memory:")
conn.execute("create table t(a)")
cursor = conn.cursor()
for a in (1, 2):
    cursor.execute("insert into t values (?)", [a])
@tool
def take() -> str:
    """Take the rows."""
    return """
```
%s""" % conn.execute("delete from t").rowcount
take.invoke({})
show(elsewhere)
```'''
    assert load(text)["take"].tool.invoke({}) == "\n```\n2"


def test_load_dotenv_reads_the_working_folder(tmp_path):
    (tmp_path / ".env").write_text("SHOP=Teas", encoding="utf-8")
    text = 'import os\nload_dotenv()\nt = tool("t", description=os.environ["SHOP"])(lambda a: a)'
    assert inspect_source(read_tutorial(text).source)[0]["definition"]["description"] == "Teas"


def test_a_repeated_argument_names_its_line():
    with pytest.raises(UsageError, match="Line 2: duplicate argument"):
        read_tutorial("@tool\ndef g(a: int, a: int): ...")


def test_a_script_keeps_all_but_its_model_calls(tmp_path):
    (tmp_path / "t.py").write_text(SCRIPT, encoding="utf-8")
    entries, skipped = load_script(tmp_path / "t.py")
    assert ([entry.name for entry in entries], skipped) == (["g", "echo"], [9, 12, 13, 14])
    assert (tmp_path / "kept").read_text(encoding="utf-8") == "7"


def test_the_command_tells_of_skipped_lines_and_an_empty_schema(tmp_path):
    (tmp_path / "t.py").write_text(SCRIPT, encoding="utf-8")
    (tmp_path / "e.json").write_text("[]", encoding="utf-8")
    options = ["--tools-file", str(tmp_path / "t.py"), "--schema", str(tmp_path / "e.json")]
    code = f"import os, runpy; os.chdir({str(tmp_path)!r}); runpy.run_module('toolwire', run_name='__main__')"
    code = f"import sys; sys.path.insert(0, {str(ROOT)!r}); {code}"
    done = subprocess.run([sys.executable, "-c", code, "run", "x", *options], capture_output=True, encoding="utf-8")
    assert done.returncode == 2
    assert "t.py: skipped lines 9, 12, 13, 14" in done.stderr and "e.json holds no schema" in done.stderr
