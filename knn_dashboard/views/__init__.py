"""The tabs and panels: the only place that draws widgets."""
