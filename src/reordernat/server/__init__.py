"""The HTTP API, which is LibreTranslate's with additions, and its page."""
