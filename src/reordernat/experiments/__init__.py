"""Training and scoring grids of systems. See docs/experiments.md."""
