"""Elastic Load Balancing v2. A function named after an action handles it."""
