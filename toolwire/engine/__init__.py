"""The tool loop: Setup -> Run. Importing it loads LangChain."""

from toolwire.engine.job import Job, start

__all__ = ["Job", "start"]
