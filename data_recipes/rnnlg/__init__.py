"""RNNLG: dialogue acts about restaurants and laptops (Wen et al., 2015 and 2016; Apache-2.0)."""
