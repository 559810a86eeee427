"""The model and the results in SQLite: the only place with SQL."""
