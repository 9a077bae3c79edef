"""The last stage: what the judge is asked about a text, and what follows from its answers.

Each check is a generator that yields questions and is sent the answers, so that many texts share a batch.
"""
