"""The networks, in PyTorch. Shapes: B sentences, n source tokens, m target positions, d model dimensions."""
