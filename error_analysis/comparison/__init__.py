"""Whether one system is better than another on the same rows."""
