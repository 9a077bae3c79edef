"""The first stage: a text's values against the record's, by rules that need no training and no model."""
