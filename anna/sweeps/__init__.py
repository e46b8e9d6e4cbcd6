"""`sweep`: many trainings, to search settings or to repeat seeds."""
