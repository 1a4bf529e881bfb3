"""REDCap projects: a data dictionary, and an export of raw or labelled data."""
