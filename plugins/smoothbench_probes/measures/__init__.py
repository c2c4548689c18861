"""The probes. Each returns one value per graph."""
