"""The command, the web pages and the demo."""
