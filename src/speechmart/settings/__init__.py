"""study.toml: its sections, and how it is read."""
