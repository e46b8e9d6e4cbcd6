"""The planner: a compact graph of a level, and the safest short route over it to each goal."""
