"""WebNLG 2017: sets of triples (Gardent et al., 2017; CC BY-NC-SA 4.0)."""
