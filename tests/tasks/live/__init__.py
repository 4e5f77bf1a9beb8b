"""Runs a provider's scenarios against the cloud that the environment points at, and compares the replies' shapes."""
