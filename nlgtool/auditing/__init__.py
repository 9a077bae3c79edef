"""Checking texts that anyone wrote, in any wording, against their records."""
