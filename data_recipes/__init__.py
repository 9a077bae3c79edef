"""Recipes that take public corpora from download to scores."""
