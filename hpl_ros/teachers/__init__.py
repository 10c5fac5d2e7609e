"""Finding a point from advice that may be wrong, and deciding how far to trust a judge."""
