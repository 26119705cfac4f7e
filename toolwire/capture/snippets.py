"""How to point a program at the capture address."""

from toolwire.providers.presets import SIMULATOR, Preset


def snippets(preset: Preset, address: str) -> dict[str, str]:
    """By language."""
    if preset.integration == "ollama":
        return {
            "Python": f'model = ChatOllama(model="qwen3", base_url="{address}")',
            "JavaScript": f'const model = new ChatOllama({{ model: "qwen3", baseUrl: "{address}" }});',
        }
    simulated = preset is SIMULATOR
    model = "deepseek-flash" if simulated else next(iter(preset.models), "MODEL")
    variable = preset.key_variable
    keys = (f'os.environ["{variable}"]', f"process.env.{variable}") if preset.hosted else ('"unused"', '"unused"')
    name = "ChatDeepSeek" if simulated or preset.integration == "deepseek" else "ChatOpenAI"
    older = "\n# Before langchain-deepseek 1.1.0, write api_base for base_url." if name == "ChatDeepSeek" else ""
    return {
        "Python": f'model = {name}(model="{model}", api_key={keys[0]},\n    base_url="{address}"){older}',
        "JavaScript": f'const model = new {name}({{ model: "{model}", apiKey: {keys[1]},\n'
        f'  configuration: {{ baseURL: "{address}" }} }});',
    }
