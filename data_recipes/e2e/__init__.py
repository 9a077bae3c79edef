"""The E2E Challenge: restaurant descriptions."""
