"""PettingZoo's parallel environments, as `pettingzoo:MODULE`."""
