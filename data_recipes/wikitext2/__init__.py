"""WikiText-2 (Merity et al., 2017; CC BY-SA)."""
