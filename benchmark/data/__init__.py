"""Corpora: finding, reading, splitting and describing them."""
