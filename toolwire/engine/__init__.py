"""The tool loop: Setup -> Run. Importing it loads LangChain."""

import gc

# Libraries and large results are very many objects that stay. At the default rate, collecting among them
# doubles the time to load an evaluation, and stalls every run for a tenth of a second now and then.
gc.set_threshold(50_000, 20, 20)

from toolwire.engine.job import Job, start  # noqa: E402

gc.freeze()

__all__ = ["Job", "start"]
