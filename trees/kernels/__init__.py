"""The compiled loops behind large graphs. Each has a plain twin in the package above, which the tests hold it to."""
