"""A chain as a tool. A function of the form `(model) -> BaseTool` is given the model of the run."""

from langchain_core.language_models import BaseChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import BaseTool


def make_translate(model: BaseChatModel) -> BaseTool:
    prompt = ChatPromptTemplate([("user", "Translate into {language}. Give only the translation.\n\n{sentence}")])
    chain = prompt | model | StrOutputParser()
    return chain.as_tool(name="translate", description="Translate a sentence into another language.")
