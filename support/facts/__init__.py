"""What a user can state of a node. Each fact has one record, from which its step and its part of a profile come."""
