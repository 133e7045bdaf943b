"""A record to pages and charts."""
