"""The Columns tab."""
