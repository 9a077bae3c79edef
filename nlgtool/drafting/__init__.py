"""Making the user's phrasebook: from examples or a chat model, with only the sentences that rows need."""
