"""Timing a model beside CTranslate2 baselines. See docs/performance.md."""
