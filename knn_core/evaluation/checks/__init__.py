"""Checks for what makes a score misleading or a table unreliable. `audit.py` runs them."""
