"""RNNLG: dialogue acts about laptops (Wen et al., 2016; Apache-2.0)."""
