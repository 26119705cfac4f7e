"""Find the sums and the weather questions in a prompt."""

import ast
import re
from dataclasses import dataclass

_LONGEST_PROMPT = 4000
_NUMBER = r"-?\d{1,100}(?:\.\d{1,100})?"
_PHRASES = [
    (r"(?<=\d),(?=\d{3}(?!\d))", ""),
    (rf"\b(?:add|sum of)\s+({_NUMBER})\s+(?:and|to|with)\s+({_NUMBER})", r"\1 + \2"),
    (rf"\b(?:multiply|product of)\s+({_NUMBER})\s+(?:and|by|with)\s+({_NUMBER})", r"\1 * \2"),
    (rf"\bdivide\s+({_NUMBER})\s+by\s+({_NUMBER})", r"\1 / \2"),
    (rf"({_NUMBER})\s?[和与]\s?({_NUMBER})\s?(?:的和|之和|相加)", r"\1 + \2"),
    (rf"({_NUMBER})\s?[和与]\s?({_NUMBER})\s?(?:的乘?积|之积|相乘)", r"\1 * \2"),
    (r"\bplus\b|加上?|＋", " + "),
    (r"\btimes\b|\bmultiplied by\b|乘[以上]?|[×＊]|(?<=[\d ])x(?= ?\d)", " * "),
    (r"\bdivided by\b|除以|÷", " / "),
    (r"\bminus\b|减去?", " - "),
    (r"(?<![\d.])0+(?=\d)", ""),
]
_TERM = rf"(?:\( ?){{0,9}}{_NUMBER}(?: ?\)){{0,9}}"
_EXPRESSION = re.compile(rf"(?<![\d.]){_TERM}(?: ?[-+*/] ?{_TERM}){{1,60}}", re.ASCII)
# Better no answer than the answer to a part of the sum. Dates and ranges are no sums either.
_BEYOND_IT = re.compile(
    r"[\d)] ?(\^|\*\*|%|//) ?[\d(]|\d[eE][+-]?\d|\d[a-z] ?[-+*/]|(sqrt|sin|cos|log|ln) ?\(", re.ASCII
)
_DATE_OR_RANGE = re.compile(r"\(?[\d.]+(-[\d.]+)+\)?|\d+/\d+/\d+")

_WEATHER = r"weather|rain|snow|sunny|temperature|forecast|umbrella|\b(?:hot|cold|warm|windy)\b"
_WEATHER_ZH = r"天气|下雨|下雪|气温|温度|多少度|冷不冷|热不热|冷吗|热吗"
_FILLER = (
    r"\b(?:what'?s?|how'?s?|is|it|the|a|an|will|be|like|now|right|today'?s?|tomorrow|tonight|currently|current|please|"
    r"tell|me|get|check|show|give|compare|this|week|weekend|morning|evening|outside|there|raining|snowing)\b|['’]s\b"
)
_FILLER_ZH = r"请问|请|帮我|告诉我|我想知道|查一下|查询|查查|看看|比较|现在|今天|明天|目前|当前|这几天|最近|会不会|会|有没有|在|的"


@dataclass(frozen=True)
class Sum:
    text: str
    tree: ast.expr


def find_sums(prompt: str) -> list[Sum]:
    text = prompt[:_LONGEST_PROMPT].replace("（", "(").replace("）", ")")
    for phrase, symbols in _PHRASES:
        text = re.sub(phrase, symbols, text, flags=re.IGNORECASE | re.ASCII)
    text = " ".join(text.split())
    found = (_parse(match[0]) for match in _EXPRESSION.finditer(text) if not _DATE_OR_RANGE.fullmatch(match[0]))
    return [] if _BEYOND_IT.search(text) else [item for item in found if item]


def _parse(text: str) -> Sum | None:
    while text.count("(") > text.count(")") and text.startswith("("):
        text = text[1:].strip()
    while text.count(")") > text.count("(") and text.endswith(")"):
        text = text[:-1].strip()
    try:
        tree = ast.parse(text, mode="eval").body
    except SyntaxError:
        return None
    return Sum(ast.unparse(tree), tree)


def find_cities(prompt: str) -> list[str] | None:
    """The places whose weather is asked for. None if it is no weather question, empty if it names no place."""
    clauses = re.split(r"[.?!;。？！；\n]", prompt[:_LONGEST_PROMPT])
    asking = [clause for clause in clauses if re.search(rf"\b(?:{_WEATHER})|{_WEATHER_ZH}", clause, re.IGNORECASE)]
    names = (name.strip(" '\"“”") for clause in asking for name in _places(clause))
    return list(dict.fromkeys(name for name in names if name and not re.search(r"\d", name))) if asking else None


def _places(clause: str) -> list[str]:
    if chinese := re.search(_WEATHER_ZH, clause):
        before = re.split("[，,]", clause[: chinese.start()])[-1]
        return re.split("[和与跟、]", re.sub(_FILLER_ZH, "", before))
    after = re.split(r"\b(?:in|for|at|of)\b", clause, maxsplit=1, flags=re.IGNORECASE)
    place = after[1] if after[1:] else re.split(_WEATHER, clause, flags=re.IGNORECASE)[0]
    parts = re.split(r",|\b(?:and|or|in)\b", place)
    return [
        " ".join(re.sub(f"{_FILLER}|\\b(?:{_WEATHER})\\b", "", part, flags=re.IGNORECASE).split()) for part in parts
    ]
