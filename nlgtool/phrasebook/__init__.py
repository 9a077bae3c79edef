"""Sentences with slots: learning them, vouching for texts, composing texts, and the user's own file."""
