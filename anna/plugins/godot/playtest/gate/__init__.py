"""What a team keeps in CI: a baseline of accepted findings and tapes, and a JUnit report."""
