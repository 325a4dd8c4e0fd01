"""What scenarios need, and which node has it."""
