"""What `benches/run` runs inside the live tests' sandbox. docs/performance.md has the method."""
