"""What an audit finds, in the shapes that the record stores and the report draws."""
