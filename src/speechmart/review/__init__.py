"""The app for listening to recordings, correcting them and exploring their features."""
