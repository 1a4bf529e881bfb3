"""What a study's folders and sheets list: its people, sessions, recordings and scores."""
