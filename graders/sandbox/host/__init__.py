"""What the trusted process uses. It believes nothing that a guest says."""
