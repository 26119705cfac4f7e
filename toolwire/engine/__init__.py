"""The tool loop: Setup -> Run. Importing it loads LangChain."""

import gc

# Loading makes very many objects that stay for good. Collecting among them slows the import,
# and later stalls every run for a tenth of a second at a time.
gc.disable()
try:
    from toolwire.engine.job import Job, start
finally:
    gc.freeze()
    gc.enable()

__all__ = ["Job", "start"]
