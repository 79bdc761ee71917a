"""One visitor's work and what is computed from it. Nothing here draws a widget."""
