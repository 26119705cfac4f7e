"""Bring zh.po in line with the source: `python -m toolwire.locale.update`."""

from pathlib import Path

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_file

ROOT = Path(__file__).parents[2]
CATALOGUE = Path(__file__).with_name("zh.po")
SOURCES = {
    "streamlit_app.py": "python",
    "pages/*.py": "python",
    "toolwire/**/*.py": "python",
    "toolwire/export/templates/*.html": "jinja2.ext:babel_extract",
}
HEADER = rb"""msgid ""
msgstr ""
"Language: zh_Hans\n"
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=1; plural=0;\n"

"""


def extract_messages() -> Catalog:
    """Every message in the source, with the files that use it."""
    found = Catalog(locale="zh_Hans")
    for pattern, method in SOURCES.items():
        for path in sorted(ROOT.glob(pattern), key=Path.as_posix):
            for _line, text, _comments, _context in extract_from_file(method, path, options={"silent": "false"}):
                found.add(text, locations=[(path.relative_to(ROOT).as_posix(), 0)])
    return found


def read_translations(path: Path = CATALOGUE) -> dict[str, str]:
    """The Chinese for each message, by its singular. Chinese has one form, so plurals need no more."""
    with path.open("rb") as source:
        return {singular(entry.id): singular(entry.string) for entry in pofile.read_po(source) if entry.id}


def singular(forms: str | tuple[str, ...] | list[str] | None) -> str:
    return forms if isinstance(forms, str) else forms[0] if forms else ""


def update(path: Path = CATALOGUE) -> list[str]:
    """Rewrite the catalogue, and return the messages that still need translating."""
    known = read_translations(path)
    catalogue = extract_messages()
    for message in catalogue:
        chinese = known.get(singular(message.id), "")
        message.string = (chinese,) if message.pluralizable else chinese
        message.flags.clear()  # Babel guesses format flags, and takes "95% interval" for one
    with path.open("wb") as target:
        target.write(HEADER)
        pofile.write_po(target, catalogue, width=0, omit_header=True, sort_output=True, include_lineno=False)
    return [message for message, chinese in read_translations(path).items() if not chinese]


if __name__ == "__main__":
    for untranslated in update():
        print(untranslated)
