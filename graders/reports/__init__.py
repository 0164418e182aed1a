"""Pages for people to read: self-contained HTML, with no script and no request."""
