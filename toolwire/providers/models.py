"""Build the LangChain model of a recipe, wired to a tap."""

import warnings
from typing import Any

import httpx2
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel

from toolwire.providers.reasoning import DeepSeekWithReasoning, OpenAIWithReasoning
from toolwire.providers.recipe import Recipe
from toolwire.wire.tap import Tap

# The OpenAI SDK prints one for each reply that strays from its types. The findings say it better.
warnings.filterwarnings("ignore", message="Pydantic serializer warnings")

WITH_REASONING: dict[str, type[BaseChatModel]] = {"deepseek": DeepSeekWithReasoning, "openai": OpenAIWithReasoning}


def build_model(recipe: Recipe, base_url: str, tap: Tap) -> BaseChatModel:
    integration = recipe.preset.integration
    transport: Any = tap
    client = {"transport": transport, "follow_redirects": False, "trust_env": False}
    arguments: dict[str, Any] = {**recipe.options, "model": recipe.model, "base_url": base_url}
    if integration == "ollama":
        arguments["client_kwargs"] = client
    else:
        arguments |= {
            "api_key": "set-by-the-tap",  # left out, the SDK would take OPENAI_API_KEY for any address
            "http_client": httpx2.Client(**client),
            "http_async_client": httpx2.AsyncClient(**client),
            "max_retries": 0,  # a hidden retry would hide the failure
            "stream_chunk_timeout": None,  # its timer swallows cancellation; the network has a timeout of its own
            "openai_proxy": None,
            "use_responses_api": "use_responses_api" in recipe.options,  # or some model names switch protocol unasked
        }
    if recipe.sends_reasoning:
        return WITH_REASONING[integration](**arguments)
    model: BaseChatModel = init_chat_model(model_provider=integration, **arguments)
    return model
