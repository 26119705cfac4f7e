"""Toolwire: see what LangChain tool calling really sends and receives."""
