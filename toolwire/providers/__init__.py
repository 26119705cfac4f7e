"""From a Setup to a LangChain model. Only `models` and `reasoning` import LangChain, which is slow to load."""
