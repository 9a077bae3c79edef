"""Reversible tokens, words for matching, and vocabularies."""
