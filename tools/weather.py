"""A look-up in a small table of sample data."""

from typing import Annotated

from langchain_core.tools import tool

WEATHER = {
    ("beijing", "北京"): "sunny, 22°C",
    ("shanghai", "上海"): "cloudy, 25°C",
    ("guangzhou", "广州"): "rain, 28°C",
    ("london", "伦敦"): "drizzle, 14°C",
    ("paris", "巴黎"): "clear, 18°C",
    ("new york", "纽约"): "windy, 16°C",
}


@tool
def get_weather(city: Annotated[str, "The name of the city"]) -> str:
    """Get the current weather in a city."""
    name = city.replace("，", ",").split(",")[0].strip().lower().removesuffix("市").removesuffix(" city")
    for names, weather in WEATHER.items():
        if name in names:
            return f"{city}: {weather} (sample data)"
    return f"{city}: not found in the sample data"
