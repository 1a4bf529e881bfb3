"""Where in a file a recording lies: finding tasks in a visit, and cutting off other speech."""
