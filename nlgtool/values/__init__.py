"""Values as things: what a cell holds, and the ways in which texts write it."""
