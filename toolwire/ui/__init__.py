"""The Streamlit views that pages share. Nothing here loads LangChain until it is needed, so a page draws first."""
