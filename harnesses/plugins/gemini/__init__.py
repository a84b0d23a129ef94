"""The Gemini CLI plugin."""
