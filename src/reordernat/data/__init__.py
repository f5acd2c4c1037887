"""Corpora, datasets and augmentation."""
