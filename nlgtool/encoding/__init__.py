"""Records and texts as ids, and the prepared corpus."""
