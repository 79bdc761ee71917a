"""What one written cell means: a blank, a number, a code or text. Knows nothing of files."""
