"""Speed, memory and accuracy, as ratios measured in one run. docs/performance.md has the method."""
