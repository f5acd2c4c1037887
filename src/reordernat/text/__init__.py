"""Text processing before and after the model. Nothing here imports PyTorch or calls a model."""
