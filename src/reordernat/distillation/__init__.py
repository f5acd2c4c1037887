"""Teachers and the text that they generate."""
