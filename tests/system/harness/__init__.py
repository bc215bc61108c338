"""What the system tests share: real nodes, and a plain HTTP client for them."""
