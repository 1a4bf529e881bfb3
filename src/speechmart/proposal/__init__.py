"""A first study.toml, proposed from a folder's file names and sheets."""
