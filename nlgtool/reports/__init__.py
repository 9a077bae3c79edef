"""What the user sees: the terminal, tables, plots and the HTML page."""
