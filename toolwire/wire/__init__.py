"""The bytes: record them, hide keys in them, and read them without LangChain."""
