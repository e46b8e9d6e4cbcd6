"""What a sweep varies, which values it tries next, and what the results show."""
