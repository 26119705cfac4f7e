"""Other programs' traffic -> Run: live through a proxy, or from a file."""
