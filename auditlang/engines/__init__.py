"""Open data sources and run queries on them."""
