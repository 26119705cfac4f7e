"""The one departure from stock LangChain. Exported scripts carry these classes' source, so they stand alone."""

from typing import Any

from langchain_deepseek import ChatDeepSeek
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI


class SendsReasoning(BaseChatOpenAI):
    """Sends reasoning_content back with each assistant turn. Stock LangChain leaves it out."""

    def _get_request_payload(self, input_: Any, **kwargs: Any) -> Any:
        payload = super()._get_request_payload(input_, **kwargs)
        for message, sent in zip(self._convert_input(input_).to_messages(), payload["messages"], strict=True):
            if (reasoning := message.additional_kwargs.get("reasoning_content")) is not None:
                sent["reasoning_content"] = reasoning
        return payload


class DeepSeekWithReasoning(ChatDeepSeek, SendsReasoning):
    """DeepSeek may refuse a turn of calls without the field, but accepts it empty."""

    def _get_request_payload(self, input_: Any, **kwargs: Any) -> Any:
        payload = super()._get_request_payload(input_, **kwargs)
        for sent in payload["messages"]:
            if sent.get("tool_calls"):
                sent.setdefault("reasoning_content", "")
        return payload


class OpenAIWithReasoning(ChatOpenAI, SendsReasoning):
    """ChatOpenAI also drops the reasoning of each reply, so keep it first."""

    def _create_chat_result(self, response: Any, *args: Any, **kwargs: Any) -> Any:
        result = super()._create_chat_result(response, *args, **kwargs)
        self._keep_reasoning(response.choices[0].message.model_extra, result.generations[0].message)
        return result

    def _convert_chunk_to_generation_chunk(self, chunk: Any, *args: Any, **kwargs: Any) -> Any:
        result = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if result and (choices := chunk.get("choices") or chunk.get("chunk", {}).get("choices")):
            self._keep_reasoning(choices[0].get("delta") or {}, result.message)
        return result

    def _get_generation_chunk_from_completion(self, *args: Any, **kwargs: Any) -> Any:
        last = super()._get_generation_chunk_from_completion(*args, **kwargs)
        last.message.additional_kwargs.pop("reasoning_content", None)  # the chunks before it had it all
        return last

    @staticmethod
    def _keep_reasoning(received: Any, message: Any) -> None:
        reasoning = received.get("reasoning") or received.get("reasoning_content")
        if reasoning is not None:
            message.additional_kwargs["reasoning_content"] = reasoning
