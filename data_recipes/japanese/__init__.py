"""Pairs derived from the Wikipedia named-entity corpus of Stockmark (CC BY-SA 3.0)."""
