"""Events on the host, and what pods keep through them."""
