"""The Penn Treebank in Mikolov's 10,000-word version (Marcus et al., 1993; Mikolov et al., 2011)."""
