"""From WikiText-2 to growing shares of the Penn Treebank (Yoshino et al., 2020, table 2 and figure 3)."""
