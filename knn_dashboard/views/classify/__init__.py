"""The Classify tab and its panels."""
