"""The format of studies: TOML documents, and the tables and graphs in them or beside them. It knows no model."""
