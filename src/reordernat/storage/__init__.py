"""Model directories and their formats."""
