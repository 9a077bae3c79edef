"""Which words state which field: learning it, repairing pairs with it, auditing texts by it."""
