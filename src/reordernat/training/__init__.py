"""From parallel text to an exported model. Start at `api.train`, then read `pipeline` and `stages`."""
