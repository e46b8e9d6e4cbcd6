"""Building blocks that learners share."""
