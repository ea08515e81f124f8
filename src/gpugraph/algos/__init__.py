"""Private. A folder for each family of algorithms, and the call context and runner they share."""
