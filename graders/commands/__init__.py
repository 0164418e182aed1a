"""What each command does and prints. `cli` only parses arguments."""
