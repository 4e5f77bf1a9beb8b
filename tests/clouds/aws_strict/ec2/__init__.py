"""The networks of EC2. A function named after an action handles it."""
